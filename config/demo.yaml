# yaml-language-server: $schema=schema.json
# The demo: generated phantoms, so all of its results are synthetic.
output: ../results/demo

cohorts:
  teeth:
    phantoms: {kind: teeth, patients: 140}
  jaws:
    phantoms: {kind: jaws, patients: 100}
    regions: {maxilla: 1, mandible: 2}
    clinical: [age, sex, smoker]

studies:
  teeth_cnn:
    kind: benchmark
    cohort: teeth
    models: [mobilenetv2_100.ra_in1k, efficientnet_b0.ra_in1k]
    image_size: 96
    protocols: [internal, cross_center, holdout]
    training: {finetune_epochs: 6}
  caries_fusion:
    kind: fusion
    cohort: teeth
    positive: Caries
    models: [mobilenetv2_100.ra_in1k]
    training: {finetune_epochs: 6}
  stenosis_signature:
    kind: signature
    cohort: jaws
    positive: stenosis
    leakage_probe: true
