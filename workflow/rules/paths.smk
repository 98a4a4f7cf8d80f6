"""Every path, relative to the output folder."""

PHANTOMS = "cohorts/{cohort}/phantoms/manifest.csv"
SAMPLES = "cohorts/{cohort}/samples.parquet"
COHORT_NOTES = "cohorts/{cohort}/notes.json"
PIXELS = "cohorts/{cohort}/pixels"

# No rule declares these as output, so Snakemake never deletes them.
ASSIGNMENTS = "assignments/{study}/split-{resplit}.json"
LOOKS = "assignments/{study}/holdout-looks"

TABLE = "{{study}}/{table}.parquet"
SPLITS = TABLE.format(table="splits")
PREDICTIONS = TABLE.format(table="predictions")
HISTORY = TABLE.format(table="history")
RESULT_TABLES = {
    table: TABLE.format(table=table)
    for table in ("metrics", "run_metrics", "baseline", "comparisons", "gaps")
}
REPORT = "{study}/report.html"

SPLIT_NOTES = "{study}/plan/notes.json"
FINAL_SPLIT = "{study}/plan/final.parquet"
PLAN = "{study}/plan/plan.json"
KEYS = "{study}/plan/keys.json"
FIT = "{study}/plan/{protocol}/{fold}/fit.json"
TEST = "{study}/plan/{protocol}/{fold}/test.json"

PRETRAINED = "{study}/networks/{model}/pretrained.safetensors"
BANK = "{study}/networks/{model}/bank.json"
BANK_CACHE = "{study}/cache/{model}"
RUN = "{study}/networks/{model}/{protocol}/{fold}/seed-{seed}"
WEIGHTS = f"{RUN}/weights.safetensors"
RUN_HISTORY = f"{RUN}/history.json"
RUN_PREDICTIONS = f"{RUN}/predictions.parquet"
CALIBRATION = f"{RUN}/calibration.json"
MAPS = f"{RUN}/gradcam.npz"


wildcard_constraints:
    cohort="|".join(CONFIG.cohorts),
    study="|".join(CONFIG.studies),
    model="[^/]+",
    protocol="[a-z_]+",
    fold="[^/]+",
    seed=r"\d+",
