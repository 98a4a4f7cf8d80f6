# yaml-language-server: $schema=schema.json
# The full benchmark on DentIRO (Shoib et al., doi:10.6084/m9.figshare.32086377).
# Unpack it into data/dentiro, so that metadata.csv lies beside the four class folders.
output: ../results/dentiro

cohorts:
  dentiro:
    manifest: ../data/dentiro/metadata.csv
    columns: {image: image_path, label: class_label, center: hospital_id}

studies:
  dentiro_cnn:
    kind: benchmark
    cohort: dentiro
    models:
      - densenet121.tv_in1k
      - efficientnet_b0.ra_in1k
      - resnet50.tv_in1k
      - mobilenetv2_100.ra_in1k
      - xrv:densenet121-res224-all
    image_size: 224
    folds: 5
    protocols: [internal, cross_center]
