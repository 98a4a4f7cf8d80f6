"""Every path, relative to the output folder."""

import re

COHORT = "cohorts/{cohort}"
PHANTOMS = f"{COHORT}/phantoms/manifest.csv"
SAMPLES = f"{COHORT}/samples.parquet"
DUPLICATES = f"{COHORT}/duplicates.parquet"
INGESTED = f"{COHORT}/ingested.json"
PIXELS = f"{COHORT}/pixels"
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
INDEX = "index.html"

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
SCORED = f"{NETWORK}/scored.npz"
EMBEDDED = f"{NETWORK}/embedded.npz"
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


def any_of(names):
    """A wildcard constraint, which matches nothing if there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def studies_of_kind(kind):
    return any_of(name for name, study in CONFIG.studies.items() if study.kind == kind)


def cohorts_from(table):
    return any_of(name for name, cohort in CONFIG.cohorts.items() if cohort.is_table == table)


wildcard_constraints:
    cohort=any_of(CONFIG.cohorts),
    study=any_of(CONFIG.studies),
    model="[^/]+",
    protocol="[a-z_]+",
    fold="[^/]+",
    seed=r"\d+",
    shard=r"\d+",
    measured="features|perturbed",
    table="history|tuning|shap|selection|selection_sets|permutations",
