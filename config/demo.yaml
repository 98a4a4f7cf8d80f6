# yaml-language-server: $schema=schema.json
# The demo: generated phantoms, so all of its results are synthetic. It is kept small, with fewer
# folds, epochs, variants and bootstraps than the defaults.
output: ../results/demo

cohorts:
  teeth:
    phantoms: {kind: teeth, patients: 80}
  jaws:
    phantoms: {kind: jaws, patients: 70}
    regions: {maxilla: 1, mandible: 2}
    clinical: [age, sex, smoker]

studies:
  teeth_cnn:
    kind: benchmark
    cohort: teeth
    models: [mobilenetv2_100.ra_in1k, efficientnet_b0.ra_in1k]
    image_size: 96
    protocols: [internal, cross_center, holdout]
    folds: 3
    cross_center_seeds: [0]
    training: {finetune_epochs: 2}
    augmentation: {views: 1}
  caries_fusion:
    kind: fusion
    cohort: teeth
    positive: Caries
    models: [mobilenetv2_100.ra_in1k]
    folds: 3
    training: {finetune_epochs: 2}
    augmentation: {views: 1}
    reductions: [kbest]
    classifiers: [xgboost]
    permutations: 100
  stenosis_auto:
    kind: auto
    cohort: jaws
    positive: stenosis
    folds: 3
  stenosis_signature:
    kind: signature
    cohort: jaws
    positive: stenosis
    folds: 3
    selection: {bootstraps: 100, inner_folds: 3}
    grids: {random_forest: {trees: [100]}}
    leakage_probe: true
