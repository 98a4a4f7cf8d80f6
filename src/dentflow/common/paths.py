"""The layout of the output folder. The workflow, the report and `dentflow check` all go by it."""

import hashlib
import re

COHORT = "cohorts/{cohort}"
PHANTOMS = f"{COHORT}/phantoms/manifest.csv"
SAMPLES = f"{COHORT}/samples.parquet"
DUPLICATES = f"{COHORT}/duplicates.parquet"
INGESTED = f"{COHORT}/ingested.json"
NATIVE, THUMBNAIL = "native", "thumbnail"  # pixel stores, besides those of a network's size
PIXELS_FOLDER, OVERLAYS_FOLDER = "pixels", "overlays"
PIXELS, OVERLAYS = (f"{COHORT}/{name}" for name in (PIXELS_FOLDER, OVERLAYS_FOLDER))
SHARD = "cohorts/{cohort}/radiomics/shards/{shard}.json"
SHARD_FEATURES = "cohorts/{cohort}/radiomics/{measured}-{shard}.parquet"
MEASURED = "cohorts/{cohort}/{measured}.parquet"
FEATURES, PERTURBED = (f"{COHORT}/{name}.parquet" for name in ("features", "perturbed"))

# No rule declares these as output, so Snakemake never deletes them.
ASSIGNMENTS = "assignments/{study}/split-{resplit}.json"
LOOKS = "assignments/{study}/holdout-looks"

TABLE = "{study}/{table}.parquet"
SPLITS, PREDICTIONS, HISTORY, SHORTCUTS, PROBE = (
    TABLE.replace("{table}", table)
    for table in ("splits", "predictions", "history", "shortcuts", "leakage_probe")
)
SCORE_TABLES = {
    table: TABLE.replace("{table}", table)
    for table in ("run_metrics", "baseline", "comparisons", "gaps", "subgroups")
}
METRICS = "{study}/metrics.parquet"
PROVENANCE = "{study}/provenance.json"
REPORT = "{study}/report.html"
PAPER = "{study}/paper"
MODEL = "{study}/model"
INDEX, DAG_REPORT = "index.html", "dag-report.html"

SPLIT_NOTES = "{study}/plan/notes.json"
OTHER_SPLITS = "{study}/plan/other-splits.parquet"
PLAN = "{study}/plan/plan.json"
KEYS = "{study}/plan/keys.json"
FIT = "{study}/plan/{protocol}/{fold}/fit.json"
TEST = "{study}/plan/{protocol}/{fold}/test.json"

PRETRAINED = "{study}/networks/{model}/pretrained.safetensors"
BANK = "{study}/networks/{model}/bank.json"
BANK_CACHE = "{study}/cache/{model}"
NETWORK = "{study}/networks/{model}/{protocol}/{fold}/seed-{seed}"
WEIGHTS = f"{NETWORK}/weights.safetensors"
EPOCHS = f"{NETWORK}/history.json"
CALLED, SAVED = f"{NETWORK}/predictions.parquet", f"{NETWORK}/model.json"
SCORED = f"{NETWORK}/scored.npz"
EMBEDDED = f"{NETWORK}/embedded.npz"
DESCRIBED = {"benchmark": SCORED, "fusion": EMBEDDED}  # embeddings and Grad-CAM maps
MASKED = f"{NETWORK}/radiomics.parquet"

SELECTED = "{study}/selection/{protocol}/{fold}.json"
CLASSIFIER = "{study}/classifiers/{model}/{protocol}/{fold}/seed-{seed}"
CLASSIFIER_FILES = {
    "predictions": f"{CLASSIFIER}/predictions.parquet",
    "saved": f"{CLASSIFIER}/model.json",
    "classifier": f"{CLASSIFIER}/classifier.safetensors",
    "shap": f"{CLASSIFIER}/shap.parquet",
    "tuning": f"{CLASSIFIER}/tuning.json",
}
PERMUTED = "{study}/permutations/{shard}.json"
LEAKY = "{study}/probe/predictions.parquet"


RESERVED_NAMES = {"assignments", "cohorts", "logs"}  # folders that no study may be named after


def slug(name: str) -> str:
    """A user's text as one safe path component. Different texts get different ones."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40] or "x"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
