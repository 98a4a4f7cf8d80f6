# The numbers were checked against the table of METRICS-E3 (radiomic.github.io/METRICS-E3), and those up
# to 23 also against the article's Table 1. METRICS scores quality, which is the author's to judge:
# dentflow gives the evidence, and no score.
# Topics are in our own words. Each names the parts of the methods, the tables and the figures that
# answer it; `author` marks an item that they answer only in part.
name: METRICS
doi: 10.1186/s13244-023-01572-w
sections:
  Study design:
    1:
      Was a guideline for radiomics or machine learning followed?: []
    2:
      Do the criteria for inclusion give a representative sample?: []
    3:
      Is the true outcome well defined, and sound?: []
  Imaging data:
    4:
      Do the images come from several institutions?: [centers, external, author]
    5:
      Are they of a kind that clinics take in a standard way?: []
    6:
      Are the devices and their settings given?: []
    7:
      How long was it from the image to the true outcome?: []
  Segmentation:
    8:
      Is it clear how regions were outlined?: [segmentation, author]
    9:
      If that was automatic, was its quality measured?: [tables/masks.csv, drawn, author]
    10:
      Did one reader or one tool outline the test cases, as in practice?: [segmentation, author]
  Image processing and feature extraction:
    11:
      Were the images prepared suitably, and is it clear how?: [preprocessing, extraction, author]
    12:
      Does the software for the features follow a standard?: [extraction, author]
    13:
      Are its settings given?: [extraction]
  Feature processing:
    14:
      Were unsteady features dropped?: [reliability]
    15:
      Were features dropped that repeat others?: [reduction, author]
    16:
      Are there few enough features for this many patients?: [count, reduction, tables/classes.csv, author]
    17:
      If a network does it all, does it hold up when conditions change?: [seeds, author]
  Preparation for modelling:
    18:
      Were the data divided so that nothing leaks?: [partitions, validation, disjoint]
    19:
      What was done about confounders?: [shortcuts, tables/shortcuts.csv, author]
  Metrics and comparison:
    20:
      Do the metrics suit the task?: [metrics, tables/scores.csv, operating_points]
    21:
      Is uncertainty given?: [uncertainty]
    22:
      Was calibration checked?: [tables/calibration.csv]
    23:
      Was one kind of image used, or shown to be too little?: []
    24:
      Was it set against a method without radiomics, or shown to be of clinical use?: [gain, against_readers, figures/decision_curves.pdf, author]
    25:
      Was it set against a simple model?: [plain, against_plain]
  Testing:
    26:
      Was it tested on data from the same source?: [internal_result]
    27:
      Was it tested on data from elsewhere?: [external, external_result, tables/external.csv, tables/centers.csv, author]
  Open science:
    28:
      Can others get the data?: []
    29:
      Can others get the code?: [software, settings, author]
    30:
      Can others get the model?: [saved, author]
