# The numbers were checked against two independent transcriptions of the article's Table 1, which
# agree: the one in github.com/Aperivue/medsci-skills, and a study's completed form. The sections' ranges
# agree with CLEAR-E3 (radiomic.github.io/CLEAR-E3).
# Topics are in our own words. Each names the parts of the methods, the tables and the figures that
# answer it; `author` marks an item that they answer only in part.
name: CLEAR
doi: 10.1186/s13244-023-01415-8
sections:
  Title, abstract and keywords:
    1:
      Does the title say that this is radiomics?: []
    2:
      Does the abstract sum up the study?: [result, author]
    3:
      Do the keywords point to radiomics?: []
  Introduction:
    4:
      What is the clinical problem?: []
    5:
      Why might radiomics help?: []
    6:
      What did you set out to test?: []
  Study design:
    7:
      Which reporting guidelines were followed?: []
    8:
      What approval, consent and data protection were there?: []
    9:
      Why is the sample large enough?: [learning_curve, figures/learning_curve.pdf, author]
    10:
      Were the data gathered for this study, or taken from records?: []
    11:
      Who could be included, and who could not?: []
    12:
      Is there a chart of the technical steps?: []
  Data:
    13:
      Where do the data come from?: [data, centers, author]
    14:
      Were any of them in an earlier study?: []
    15:
      How were cases divided?: [partitions, validation, disjoint]
    16:
      With what devices and settings were the images taken?: []
    17:
      Which predictors besides radiomics were used?: [clinical, author]
    18:
      How was the true outcome established?: []
  Segmentation:
    19:
      How were the regions outlined?: [segmentation, author]
    20:
      Who outlined them, with what experience?: []
  Pre-processing:
    21:
      What was done to the images first?: [extraction, author]
    22:
      Were they resampled, and how?: [extraction, author]
    23:
      How were grey values binned?: [extraction]
    24:
      Were filtered images used, besides the original?: [extraction]
  Feature extraction:
    25:
      What computed the features?: [extraction]
    26:
      Which classes of feature were computed?: [extraction]
    27:
      How many features were there?: [count]
    28:
      Are all other settings said to be the defaults?: [extraction]
  Data preparation:
    29:
      What was done about missing values?: [missing]
    30:
      How uneven were the classes, and what was done about it?: [imbalance, tables/classes.csv]
    31:
      Do the features hold up when the outline changes?: [reliability]
    32:
      Were features scaled?: [scaling]
    33:
      How was their number reduced?: [reduction]
  Modelling:
    34:
      Which algorithms and software were used?: [classifiers, software]
    35:
      How were they trained and tuned?: [classifiers, calibration, threshold]
    36:
      What was done about confounders?: [shortcuts, tables/shortcuts.csv, author]
    37:
      How was the final model chosen?: [headline]
  Evaluation:
    38:
      Was it tested on data from the same source, or from elsewhere?: [partitions, external]
    39:
      Which metrics were used, and why those?: [metrics, operating_points, author]
    40:
      How was uncertainty measured?: [uncertainty]
    41:
      How were models compared?: [comparison]
    42:
      Was it set against methods without radiomics, and against both together?: [clinical, blend, readers]
    43:
      How were predictions explained?: [explanation, figures/shap_summary.pdf, figures/nomogram.pdf]
  Results:
    44:
      What are the patients like?: [tables/table_1.csv, tables/table_1_holdout.csv, tables/classes.csv, author]
    45:
      Is there a chart of who entered and who was left out?: [figures/flow.pdf, author]
    46:
      Which features were kept, and how steadily?: [tables/feature_frequencies.csv, tables/set_frequencies.csv, tables/odds_ratios.csv, figures/lasso_path.pdf]
    47:
      How well did it do?: [result, tables/scores.csv, figures/curves.pdf, figures/agreement.pdf, tables/external.csv]
    48:
      How did it do against methods without radiomics, and against both together?: [gain, against_readers, tables/readers.csv]
  Discussion:
    49:
      What are the main findings?: []
    50:
      How do they differ from earlier work?: []
    51:
      What follows for practice?: []
    52:
      What are the strengths and limits?: []
  Open science:
    53:
      Can others get the images and masks?: []
    54:
      Can others get the features' values?: []
    55:
      Can others get the settings of the pre-processing?: [settings, author]
    56:
      Can others get the code that fitted the models?: [software, author]
    57:
      Can others get the final model?: [saved, tables/rad_score.csv, author]
    58:
      Can others use it as it stands?: [saved, author]
