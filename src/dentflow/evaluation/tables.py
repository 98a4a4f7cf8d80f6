"""The names of the tables that an evaluation gives."""

EVALUATION_TABLES = (
    "metrics",
    "run_metrics",
    "baseline",
    "comparisons",
    "gaps",
    "subgroups",
    "verdicts",
    "patient_metrics",
    "operating_points",
    "suspects",
    "readers",
    "agreement",
    "learning_curve",
)
