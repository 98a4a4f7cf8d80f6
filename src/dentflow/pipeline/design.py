"""What makes one look at some patients' scores differ from another."""

from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.pipeline.config import Config
from dentflow.splits.looks import Look, looks_of
from dentflow.targets.target import Target

# These shape no prediction, or only through the folds, which a look covers itself.
_NO_PART_OF_THE_DESIGN = {
    *("cohort", "protocols", "folds", "holdout_fraction", "resplit"),
    *("bootstraps", "interval_level", "leakage_probe", "permutations", "bank_gb"),
    *("external", "fixed_specificity", "prevalence", "learning_curve"),
}


def study_looks(
    config: Config, name: str, target: Target, samples: pd.DataFrame, splits: pd.DataFrame
) -> list[Look]:
    """Defaults are left out, so that a later version's new settings do not make a new look."""
    study = config.studies[name]
    features = {"regions", "radiomics", "clinical", "categorical"}
    design = [
        config.seed,
        study.model_dump(exclude=_NO_PART_OF_THE_DESIGN, exclude_defaults=True),
        config.cohorts[study.cohort].model_dump(include=features, exclude_defaults=True),
    ]
    reported = splits[splits["protocol"].isin(study.protocols)]
    cases = samples.assign(key=samples.get("case", samples["key"]))
    headline, classes = study.headlines[0], sorted(target.classes)
    return looks_of(name, _movable(design), headline, classes, study.cohort, cases, reported)


def _movable(value: Any) -> Any:
    """With files by their names, so that moving a project changes nothing."""
    if isinstance(value, dict):
        return {key: _movable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_movable, value))
    return value.name if isinstance(value, Path) else value
