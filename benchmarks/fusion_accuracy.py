"""The fusion study on real radiographs: two backbones and their ensemble, the headline variant."""

import pandas as pd
from harness import arguments, pooled, run_study, show

MODELS = ["efficientnet_b0.ra_in1k", "mobilenetv2_100.ra_in1k"]
SETS = {
    "caries": ("dhaka-teeth/caries.csv", "caries"),
    "periapical": ("periapical/manifest.csv", "root_filled"),
    "breast-lesions": ("breast-lesions/manifest.csv", "malignant"),
}
PAIR = {
    "models": MODELS,
    "ensembles": [MODELS],
    "reductions": ["kbest"],
    "classifiers": ["xgboost"],
}

if __name__ == "__main__":
    options = arguments(__doc__, sets=list(SETS))
    for name in options.sets:
        manifest, positive = SETS[name]
        settings = {"kind": "fusion", "positive": positive} | PAIR
        study, _ = run_study(
            options.work / name, {"manifest": str(options.data / manifest)}, settings
        )
        show(f"{name}: AUC", pooled(study, "auc"))
        gains = pd.read_parquet(study / "comparisons.parquet").query("other_arm == 'cnn'")
        shown = ["model", "arm", "variant", "estimate", "low", "high", "p"]
        show("Less the CNN alone", gains[shown])
        masks = pd.concat(
            map(pd.read_parquet, study.glob(f"networks/{MODELS[0]}/internal/*/*/radiomics.parquet"))
        )
        show("Masks", masks["diagnostics_outcome"].value_counts(normalize=True).to_frame())
