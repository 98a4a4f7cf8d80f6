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
STRENGTHS = (0.001, 0.01, 0.1, 1)


def regression_scores(study):
    """Fitted on all patients outside the test fold, for several strengths of penalty."""
    images, labels = load_images(study, SIZE)
    loop = PlainLoop(MODEL, images, labels, channels_last=True)
    loop.model.reset_classifier(0)
    embeddings, labels = loop.outputs(torch.arange(len(labels))).numpy(), labels.numpy()

    def predict(strength, fitted, scored):
        regression = LogisticRegression(C=strength, class_weight="balanced", max_iter=2000)
        model = make_pipeline(StandardScaler(), regression).fit(embeddings[fitted], labels[fitted])
        return model.predict(embeddings[scored])

    called = {name: np.empty_like(labels) for name in [*STRENGTHS, "chosen on validation"]}
    for fold in folds_of(study):
        train, validation, test = (fold[role]["row"] for role in ("train", "validation", "test"))
        tuning = {}
        for strength in STRENGTHS:
            called[strength][test] = predict(strength, np.r_[train, validation], test)
            trial = predict(strength, train, validation)
            tuning[strength] = f1_score(labels[validation], trial, average="macro")
        called["chosen on validation"][test] = called[max(tuning, key=tuning.get)][test]
    scores = {name: f1_score(labels, own, average="macro") for name, own in called.items()}
    return pd.Series(scores, name="macro_f1").rename_axis("C").to_frame()


if __name__ == "__main__":
    options = arguments(__doc__, sets=["dhaka-teeth", "ufba-teeth"])
    for name in options.sets:
        cohort = {"manifest": str(options.data / name / "manifest.csv")}
        settings = {"kind": "benchmark", "models": [MODEL], "image_size": SIZE}
        study, seconds = run_study(options.work / name, cohort, settings)
        show(f"{name}: dentflow's macro-F1 ({seconds:.0f} s)", pooled(study, "macro_f1"))
        show(f"{name}: logistic regression", regression_scores(study))
