"""The names of the tables that an evaluation gives."""

EVALUATION_TABLES = (
    "metrics",
    "run_metrics",
    "baseline",
    "comparisons",
    "gaps",
    "subgroups",
    "verdicts",
)
