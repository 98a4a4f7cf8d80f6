# A first study, on generated phantoms, so its results are synthetic. For your own data, replace
# `phantoms` with `manifest: manifest.csv` (columns: image, patient_id, label) and drop `folds`.
output: results

cohorts:
  teeth:
    phantoms: {kind: teeth, patients: 40}

studies:
  teeth_cnn:
    kind: auto
    cohort: teeth
    folds: 3
