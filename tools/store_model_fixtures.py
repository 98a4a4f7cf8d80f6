"""Store a small model of each kind under tests/data/models, for later versions to open.

Run it once for each new model format, and never replace an earlier format's folder.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from dentflow.arms.saved import FORMAT_VERSION
from dentflow.commands.predict import predict
from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import write_tooth_cohort

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.insert(0, str(TESTS))

from project import Project  # noqa: E402
from support import TINY_MODEL, TINY_SIZE, random_weights  # noqa: E402

if __name__ == "__main__":
    work = Path(tempfile.mkdtemp())
    model = {
        "name": TINY_MODEL,
        "weights": str(random_weights(TINY_MODEL, work / "random.safetensors")),
    }
    networks = {
        "cohort": "teeth",
        "models": [model],
        "image_size": TINY_SIZE,
        "training": {"finetune_epochs": 1},
    }
    kinds = {
        "benchmark": networks,
        "fusion": networks
        | {
            "positive": "Caries",
            "reductions": ["kbest"],
            "classifiers": ["xgboost"],
            "grids": {"xgboost": {"trees": [10]}},
            "permutations": 0,
        },
        "signature": {
            "cohort": "jaws",
            "positive": "stenosis",
            "classifiers": ["random_forest"],
            "grids": {"random_forest": {"trees": [10]}},
            "headline_arm": "fusion",
        },
    }
    jaws = {
        "phantoms": {"kind": "jaws", "patients": 60},
        "regions": {"maxilla": 1, "mandible": 2},
        "clinical": ["age", "smoker"],
    }
    studies = {kind: settings | {"kind": kind, "folds": 2} for kind, settings in kinds.items()}
    project = Project(
        work / "run",
        {"cohorts": {"teeth": {"phantoms": {"patients": 60}}, "jaws": jaws}, "studies": studies},
    )
    project.run_here()
    for kind in studies:
        folder = TESTS / "data" / "models" / f"format-{FORMAT_VERSION}" / kind
        shutil.copytree(project.output / kind / "model", folder / "model")
        manifest = (
            write_jaw_cohort(folder, 2, 1, 3.0)
            if kind == "signature"
            else write_tooth_cohort(folder, 1, 1)
        )
        pd.read_csv(manifest).drop(columns="label").to_csv(folder / "cases.csv", index=False)
        manifest.unlink()
        predicted = predict(folder / "model", [folder / "cases.csv"], work / kind)
        predicted.drop(columns="image").to_csv(folder / "predictions.csv", index=False)
