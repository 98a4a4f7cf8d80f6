# yaml-language-server: $schema=schema.json
# The demo: generated phantoms, so all of its results are synthetic.
output: ../results/demo

cohorts:
  teeth:
    phantoms: {kind: teeth, patients: 140}

studies:
  teeth_cnn:
    kind: benchmark
    cohort: teeth
    models: [mobilenetv2_100.ra_in1k, efficientnet_b0.ra_in1k]
    image_size: 96
    protocols: [internal, cross_center, holdout]
    training: {finetune_epochs: 6}
