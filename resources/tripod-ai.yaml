# The numbers were checked against the transcription in github.com/Aperivue/medsci-skills, and those
# from 12 to 23 also against studies' completed forms. The article itself was not opened. An item's
# lettered parts share its row.
# Topics are in our own words. Each names the parts of the methods, the tables and the figures that
# answer it; `author` marks an item that they answer only in part.
name: TRIPOD+AI
doi: 10.1136/bmj-2023-078378
sections:
  Title and abstract:
    1:
      Does the title name the prediction model, its patients and its outcome?: []
    2:
      Does the abstract follow the statement's own list for abstracts?: [result, author]
  Introduction:
    3:
      (a) Why is the model needed? (b) For whom, and who would use it? (c) Which inequalities in health are known?: []
    4:
      What did you set out to do, to build a model or to test one?: []
  Methods:
    5:
      (a) Where do the data come from? (b) From which dates?: [data, external, author]
    6:
      (a) In what setting, at how many centres? (b) Who was eligible? (c) What treatment did they get?: [centers, author]
    7:
      How were the data prepared and checked?: [preprocessing, extraction, disjoint, author]
    8:
      (a) What is the outcome? (b) Who judged it? (c) Were they blinded?: [data, author]
    9:
      (a) How were predictors picked? (b) How were they measured? (c) By whom?: [model, count, clinical, author]
    10:
      Why is the sample large enough?: [learning_curve, figures/learning_curve.pdf, author]
    11:
      What was done about missing values?: [missing]
    12:
      (a) How were the data divided, (b) predictors transformed, (c) models built, (d) centres compared, (e) performance measured, (f) models updated and (g) predictions computed?: [partitions, scaling, model, training, reduction, classifiers, control, metrics, uncertainty, comparison, author]
    13:
      Were uneven classes offset, and were predictions calibrated after that?: [imbalance, initialisation, calibration, author]
    14:
      What was done to see that the model is fair?: [subgroups, tables/subgroups.csv, author]
    15:
      What does the model put out, and how does that become a call?: [calibration, threshold, operating_points]
    16:
      How do the test data differ from the training data?: [external, tables/table_1_holdout.csv, author]
    17:
      Who approved the study, and did patients consent?: []
  Open science:
    18:
      (a) Who paid? (b) Any conflicts? Where are (c) the protocol, (d) the registration, (e) the data and (f) the code?: [software, settings, author]
  Patients and the public:
    19:
      Did they have a say in the study?: []
  Results:
    20:
      (a) Who entered and left? (b) What are they like? (c) How do test and training patients compare?: [figures/flow.pdf, tables/table_1.csv, tables/table_1_holdout.csv, tables/classes.csv, author]
    21:
      How many patients and outcomes were in each analysis?: [tables/folds.csv, tables/classes.csv, author]
    22:
      Can others compute the model's predictions?: [saved, tables/rad_score.csv, figures/nomogram.pdf, author]
    23:
      (a) How well did it do, also in subgroups? (b) How did that vary between centres?: [result, tables/scores.csv, tables/calibration.csv, tables/subgroups.csv, tables/centers.csv, tables/external.csv]
    24:
      If the model was updated, with what result?: []
  Discussion:
    25:
      What do the results mean?: []
    26:
      What are the study's limits?: []
    27:
      In use, (a) what of poor or missing input, (b) what must users know, and (c) what should be studied next?: []
