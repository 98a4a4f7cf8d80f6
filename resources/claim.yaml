# The topics of CLAIM, the checklist for AI in medical imaging, in our own words. It is an aid to
# filling in the journal's form, and does not follow its numbers. Each item names the parts of the
# methods, tables and figures that answer it; `author` marks one that they answer only in part.
Title and abstract:
  Does the title say that this is deep learning?:
  Does the abstract give design, methods, results and conclusion?: [result, author]
Introduction:
  What is the clinical problem, and what would the model be used for?:
  What did you set out to test?:
Design:
  Were the data gathered for this study, or taken from records?:
  Is the aim to build a model, to test one, or to explore?:
Data:
  Where do the images come from?: [data, author]
  Who could be included, and who was left out?:
  How were images prepared?: [preprocessing]
  Were crops or subsets chosen, and how?:
  How were patients' identities removed?:
  What was done about missing data?: [missing]
  With what devices and settings were the images taken?:
Reference standard:
  How was each label established, and why that way?:
  Who labelled, with what training and tools?:
  How well did readers agree, and how were disputes settled?:
Partitions:
  How were cases divided, and in what shares?: [partitions, tables/folds.csv]
  At what level are the parts kept apart?: [disjoint]
  Why is the sample large enough?:
Model:
  What are its inputs, layers and outputs?: [model, joint, classifiers]
  Which software and versions were used?: [software]
  What did the weights start from?: [model, initialisation]
Training:
  How was it trained and augmented?: [training, augmentation]
  How was the final model chosen?: [choice, headline]
  Were models combined?: [ensembles]
Evaluation:
  Which metrics were used?: [metrics, calibration, threshold]
  How were uncertainty and significance assessed?: [uncertainty, comparison]
  How robust is the result?: [robustness, tables/shortcuts.csv, tables/subgroups.csv]
  How were predictions explained?: [explanation, figures/gradcam.pdf, figures/evidence.pdf]
  How was it tested on data from the same source?: [partitions]
  Was it tested on data from elsewhere?: [tables/centers.csv]
  Was the study registered?:
Results:
  How many cases entered and left at each step?: [data, tables/folds.csv, author]
  What are the patients in each part like?: [tables/classes.csv, author]
  How well did it do, and how sure is that?: [result, tables/scores.csv]
  How accurate is it for each class?: [tables/per_class.csv, figures/curves.pdf, tables/error_by_range.csv]
  What do its mistakes look like?: [figures/confusion.pdf, figures/agreement.pdf, figures/gradcam.pdf, figures/evidence.pdf, author]
Discussion:
  What are the limits and sources of bias?:
  What does it mean for practice?:
Other:
  Where is the full protocol?:
  Can others get the code, the model and the data?: [saved, author]
  Who paid, and what part did they play?:
