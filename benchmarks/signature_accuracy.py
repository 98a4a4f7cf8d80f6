"""The signature study at its defaults on real data, beside a plain nested LASSO on the same folds;
how often the short λ path agrees with the full one; and the study on pure noise."""

import warnings

import numpy as np
import pandas as pd
from harness import CORES, arguments, folds_of, pooled, run_study, show
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dentflow.arms.features import Features
from dentflow.arms.leaky import leaky_predictions
from dentflow.arms.selected import SelectedClassifier
from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.evaluation.areas import auc
from dentflow.evaluation.scorer import AUC, Scorer
from dentflow.selection.lasso import PATH_LENGTH
from dentflow.selection.nested import select_in_fold
from dentflow.selection.stages import Resamples
from dentflow.splits.balance import stratified_folds
from dentflow.splits.fold import Fold
from dentflow.studies.signature.study import Selection
from dentflow.targets.binary import Binary

TABLES = ["WORC-Lipo", "WORC-Liver", "Head-Neck-Radiomics-HN1", "Song2020"]
TARGET = Binary(["no", "yes"])


def features_of(study):
    return radiomic_columns(pd.read_parquet(study.parent / "cohorts" / "data" / "features.parquet"))


def nested_lasso(study, positive):
    features, parts = features_of(study), []
    for fold in folds_of(study):
        train, test = fold["train"], fold["test"]
        lasso = LogisticRegressionCV(
            Cs=np.logspace(-2, 1, 20),
            cv=10,
            l1_ratios=[1],
            solver="liblinear",
            scoring="neg_log_loss",
            random_state=0,
        )
        model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), lasso)
        with warnings.catch_warnings(action="ignore"):
            model.fit(features.loc[train["sample_id"]], train["label"] == positive)
        p = model.predict_proba(features.loc[test["sample_id"]])
        truth = np.where(test["label"] == positive, "yes", "no")
        parts.append(test.assign(label=truth, predicted="no", p_no=p[:, 0], p_yes=p[:, 1], seed=0))
    rows = pd.concat(parts)
    return Scorer(TARGET).pooled(rows.assign(protocol="internal"))[AUC].interval(0.95)


def feature_cohorts(data):
    """Each cohort's settings, with its positive class."""
    columns = {"patient_id": "ID", "label": "Target"}
    cohorts = {
        n: (
            {"table": str(data / "feature-tables" / f"{n}.csv.gz"), "columns": columns},
            "1",
        )
        for n in TABLES
    }
    manifest = data / "sarcoma-pet" / "manifest.csv"
    (outcome,) = set(pd.read_csv(manifest, na_filter=False)["label"]) - {"none"}
    return cohorts | {"sarcoma-pet": ({"manifest": str(manifest)}, outcome)}


def real(options):
    cohorts = feature_cohorts(options.data)
    for name in options.sets:
        cohort, positive = cohorts[name]
        settings = {"kind": "signature", "positive": positive}
        study, seconds = run_study(options.work / name, cohort, settings)
        scores = pooled(study, "auc").set_index("model")[["estimate", "low", "high"]]
        scores.loc["plain nested LASSO"] = nested_lasso(study, positive)
        kept = (
            pd.read_parquet(study / "selection.parquet").groupby("fold")["selected"].sum().tolist()
        )
        show(f"{name}: {seconds:.0f} s, features kept {kept}", scores)


def path(options):
    for name in TABLES:
        table = pd.read_csv(options.data / "feature-tables" / f"{name}.csv.gz", index_col="ID")
        own = Resamples(
            table.drop(columns="Target").to_numpy(), table["Target"].to_numpy(), table.index, 1
        )
        same = [
            np.array_equal(own.lasso(n, 0.8, 10), own.lasso(n, 0.8, 10, PATH_LENGTH))
            for n in range(200)
        ]
        show(f"{name}: the short path agrees", f"in {sum(same)} of {len(same)} bootstraps")


def noise(options):
    arm = SelectedClassifier(learner="random_forest", grid={"trees": [100], "depth": [None]})
    settings, scores = Selection(bootstraps=100).model_dump(), []
    names = pd.Index([f"p{number}" for number in range(279)])
    patients = pd.DataFrame({"label": [1] * 168 + [0] * 111, "group": names, "key": names}, names)
    folds = stratified_folds(patients, 5, "0")
    for seed in range(10):
        features, parts = (
            pd.DataFrame(np.random.default_rng(seed).normal(size=(279, 206)), names).add_prefix(
                "f"
            ),
            [],
        )
        for name, test in patients.groupby(folds):
            fold = Fold(TARGET, patients[folds != name], patients[:0], test)
            selection = select_in_fold(features, fold.train, None, settings, 0, CORES)
            known = Features(features, selection=selection)
            parts.append(arm.predict(arm.fit(known, fold), known, test.index))
        honest = pd.concat(parts).set_index("sample_id").loc[names, ["p_no", "p_yes"]]
        leaky = leaky_predictions(features, patients, TARGET.classes, settings, arm, 5, CORES)
        scores.append(
            {
                "honest": auc(patients["label"].to_numpy(), honest.to_numpy()),
                "leaky": auc(
                    (leaky["label"] == "yes").to_numpy(int), leaky[["p_no", "p_yes"]].to_numpy()
                ),
            }
        )
    show("AUC on pure noise, 10 seeds, 100 bootstraps", pd.DataFrame(scores).describe())


if __name__ == "__main__":
    options = arguments(__doc__, parts=["real", "path", "noise"], sets=[*TABLES, "sarcoma-pet"])
    for part in options.parts:
        {"real": real, "path": path, "noise": noise}[part](options)
