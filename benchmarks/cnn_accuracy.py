"""The benchmark study at its defaults on real radiographs, against a logistic regression on the
same network's frozen embeddings, on the same folds."""

import numpy as np
import pandas as pd
import torch
from harness import arguments, folds_of, pooled, run_study, show
from plain_loop import PlainLoop, load_images
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MODEL, SIZE = "densenet121.tv_in1k", 128


def regression_scores(study):
    """Fitted on all patients outside the test fold, for several strengths of penalty."""
    images, labels = load_images(study, SIZE)
    loop = PlainLoop(MODEL, images, labels, channels_last=True)
    loop.model.reset_classifier(0)
    embeddings, labels = loop.outputs(torch.arange(len(labels))).numpy(), labels.numpy()
    scores = {}
    for strength in (0.001, 0.01, 0.1, 1):
        called = np.empty_like(labels)
        for fold in folds_of(study):
            rest, test = np.r_[fold["train"]["row"], fold["validation"]["row"]], fold["test"]["row"]
            regression = LogisticRegression(C=strength, class_weight="balanced", max_iter=2000)
            model = make_pipeline(StandardScaler(), regression).fit(embeddings[rest], labels[rest])
            called[test] = model.predict(embeddings[test])
        scores[strength] = f1_score(labels, called, average="macro")
    return pd.Series(scores, name="macro_f1").rename_axis("C").to_frame()


if __name__ == "__main__":
    options = arguments(__doc__, sets=["dhaka-teeth", "ufba-teeth"])
    for name in options.sets:
        cohort = {"manifest": str(options.data / name / "manifest.csv")}
        settings = {"kind": "benchmark", "models": [MODEL], "image_size": SIZE}
        study, seconds = run_study(options.work / name, cohort, settings)
        show(f"{name}: dentflow's macro-F1 ({seconds:.0f} s)", pooled(study, "macro_f1"))
        show(f"{name}: logistic regression", regression_scores(study))
