# yaml-language-server: $schema=schema.json
# A signature from jaws segmented in 3D Slicer.
output: ../results/cbct

cohorts:
  jaws:
    manifest: ../data/cbct/manifest.csv  # image, mask, patient_id, label, age, sex, smoker
    regions: {maxilla: Maxilla, mandible: Mandible}  # segment names, or label values
    clinical: [age, sex, smoker]

studies:
  stenosis:
    kind: signature
    cohort: jaws
    positive: stenosis
    selection: {bootstraps: 1000, min_icc: 0.75}
    leakage_probe: true
