# Relative paths start at this file's folder. `dentflow check study.yaml` lists all problems.
output: results

cohorts:
  teeth:
    manifest: manifest.csv

studies:
  teeth_cnn:
    kind: auto  # or benchmark, fusion or signature, to follow a published protocol
    cohort: teeth
    # positive: Caries  # for one class against the rest, with a threshold
    protocols: [internal]  # also cross_center and holdout
