# yaml-language-server: $schema=schema.json
# The published fusion protocol. With no `models`, it runs all six backbones and both ensembles.
output: ../results/periapical

cohorts:
  periapical:
    manifest: ../data/periapical/manifest.csv  # image, patient_id, label

studies:
  lesions:
    kind: fusion
    cohort: periapical
    positive: lesion
    protocols: [internal, holdout]
    permutations: 200
