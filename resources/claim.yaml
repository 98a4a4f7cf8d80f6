# The numbers were checked against two independent transcriptions of the article, which agree: the one
# in github.com/Aperivue/medsci-skills, and a study's completed form. The article itself was not opened.
# Topics are in our own words. Each names the parts of the methods, the tables and the figures that
# answer it; `author` marks an item that they answer only in part.
name: CLAIM 2024
doi: 10.1148/ryai.240300
sections:
  Title and abstract:
    1:
      Does the title say which kind of AI was used?: []
    2:
      Does the abstract cover design, methods, results and conclusion?: [result, author]
  Introduction:
    3:
      What is the clinical problem, and what part would the model play?: []
    4:
      What did you set out to test?: []
  Study design:
    5:
      Were the data gathered for this study, or taken from records?: []
    6:
      Is the aim to build a model, to test one, or to explore?: []
  Data:
    7:
      Where do the data come from?: [data, centers, author]
    8:
      Who could be included, and who could not?: []
    9:
      How were the data prepared?: [preprocessing, extraction, scaling]
    10:
      Were crops or other subsets picked, and by whom?: [segmentation, author]
    11:
      How were patients' identities removed?: []
    12:
      What was done about missing values?: [missing]
    13:
      With what devices and settings were the images taken?: []
  Reference standard:
    14:
      How was each true label established?: []
    15:
      Why in that way?: []
    16:
      Who gave the labels, and with what training?: []
    17:
      How were the test cases labelled?: []
    18:
      How well did the labellers agree, with each other and with themselves?: []
  Partitions:
    19:
      How were cases divided, and in what shares?: [partitions, validation, tables/folds.csv]
    20:
      At what level are the parts kept apart?: [disjoint]
    21:
      How large was the test set meant to be, and why?: []
  Model:
    22:
      What are its inputs, layers and outputs?: [model, joint, classifiers, threshold]
    23:
      Which software and versions were used?: [software]
    24:
      What did the weights start from?: [model, initialisation]
  Training:
    25:
      How was it trained and augmented?: [augmentation, training, batch_norm, classifiers, seeds]
    26:
      How was the final model chosen?: [choice, center_choice, headline]
    27:
      Were models combined, and how?: [ensembles, blend]
  Evaluation:
    28:
      Which metrics were used?: [metrics, operating_points, by_patient]
    29:
      How were uncertainty and significance judged?: [uncertainty, comparison]
    30:
      How was the result's robustness probed?: [robustness, shortcuts, subgroups, control, learning_curve, suspects]
    31:
      How were predictions explained?: [explanation, figures/gradcam.pdf, figures/evidence.pdf, figures/shap_summary.pdf]
    32:
      How was it tested on data from the same source?: [internal_result]
    33:
      Was it tested on data from elsewhere, and if not, why?: [external, external_result, tables/external.csv, tables/centers.csv, author]
    34:
      Was the study registered as a trial?: []
  Results:
    35:
      How many patients and cases entered, and how many were left out?: [figures/flow.pdf, tables/folds.csv, author]
    36:
      What are the patients in each part like?: [tables/table_1.csv, tables/table_1_holdout.csv, tables/classes.csv, author]
    37:
      How well did it do, and how sure is that?: [result, tables/scores.csv, tables/holdout.csv, tables/external.csv, tables/subgroups.csv]
    38:
      How accurate is it as a diagnostic test, within what limits?: [tables/per_class.csv, figures/curves.pdf, tables/operating_points.csv, tables/by_patient.csv, tables/readers.csv, tables/error_by_range.csv]
    39:
      What do its mistakes look like?: [figures/confusion.pdf, figures/agreement.pdf, figures/gradcam.pdf, figures/evidence.pdf, tables/suspects.csv, author]
  Discussion:
    40:
      What are the study's limits?: []
    41:
      What follows for practice?: []
  Other information:
    42:
      Where are the protocol and further technical details?: [settings, author]
    43:
      Can others get the software, the model and the data?: [saved, author]
    44:
      Who paid, and what part did they play?: []
