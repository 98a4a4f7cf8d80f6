# A first study, on generated phantoms, so its results are synthetic. For your own data, replace
# `phantoms` with `manifest: manifest.csv` (columns: image, patient_id, label) and drop `image_size`.
output: results

cohorts:
  teeth:
    phantoms: {kind: teeth, patients: 80}

studies:
  teeth_cnn:
    kind: benchmark
    cohort: teeth
    models: [mobilenetv2_100.ra_in1k]
    image_size: 64
