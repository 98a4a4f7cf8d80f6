# Relative paths start at this file's folder. `dentflow check study.yaml` lists all problems.
output: results

cohorts:
  teeth:
    manifest: manifest.csv

studies:
  teeth_cnn:
    kind: benchmark
    cohort: teeth
    models: [densenet121.tv_in1k]  # timm names; the first is the headline
    image_size: 224
    folds: 5
    protocols: [internal]  # also cross_center and holdout
