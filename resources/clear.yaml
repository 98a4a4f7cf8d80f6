# The topics of CLEAR, the checklist for radiomics research (doi:10.1186/s13244-023-01415-8), in our
# own words. It is an aid to filling in the journal's form, and does not follow its numbers. Each
# item names what answers it; `author` marks one that the run answers only in part.
Title and abstract:
  Do the title and keywords say that this is radiomics?:
  Does the abstract give design, methods, results and conclusion?: [result, author]
Introduction:
  What is the clinical problem, and why might radiomics help?:
  What did you set out to test?:
Design:
  Which reporting guidelines were followed?:
  What approval, consent and data protection were there?:
  Why is the sample large enough?:
  Were the data gathered for this study, or taken from records?:
  Who could be included, and who was left out?:
  Is there a chart of the pipeline?:
Data:
  Where do the data come from, and were they used before?: [data, author]
  How were cases divided?: [partitions, disjoint]
  With what devices and settings were the images taken?:
  Which predictors besides radiomics were used?: [clinical, author]
  How was the outcome established?:
Segmentation:
  How were regions outlined?: [segmentation]
  Who outlined them, with what experience?:
Features:
  How were images resampled, filtered and binned?: [extraction]
  How were features computed, of which classes, and with what settings?: [extraction]
  How many features were there?: [count]
Preparation:
  What was done about missing values?: [missing]
  What was done about uneven classes?: [imbalance]
  Was the reliability of the outlines checked?: [reliability]
  Were features scaled?: [scaling]
  How was their number reduced?: [reduction]
Modelling:
  Which algorithms and software were used?: [classifiers, software]
  How were they trained and tuned?: [classifiers, calibration, threshold]
  How were confounders handled?: [tables/shortcuts.csv, author]
  How was the final model chosen?: [headline]
Evaluation:
  How was it tested?: [partitions]
  Which metrics were used, and how sure are they?: [metrics, uncertainty]
  How were models compared?: [comparison]
  Was it compared with a model without radiomics?: [gain]
  How were predictions explained?: [explanation, figures/shap_summary.pdf]
Results:
  What are the patients like?: [tables/table_1.csv, tables/classes.csv]
  How many cases entered and left at each step?: [data, tables/folds.csv, author]
  Which features were kept, and how steadily?: [tables/feature_frequencies.csv, tables/set_frequencies.csv]
  How well did it do?: [result, tables/scores.csv, figures/curves.pdf, figures/decision_curves.pdf, figures/agreement.pdf]
  How does it compare with other approaches?: [gain, plain, tables/comparisons_internal.csv]
Discussion:
  What was found, and how does it differ from earlier work?:
  What does it mean for practice?:
  What are the strengths and limits?:
Open science:
  Can others get the images, masks and features?:
  Can others get the settings and the code?: [software, author]
  Can others get and run the final model?: [saved, author]
