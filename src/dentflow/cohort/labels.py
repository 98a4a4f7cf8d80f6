"""The classes of a study."""

from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import plain
from dentflow.evaluation.task import Task


def labelled_samples(samples: Path, positive: str | None) -> tuple[pd.DataFrame, Task]:
    """A cohort's samples under a study's labels."""
    table = pd.read_parquet(samples)
    table["label"], classes = study_labels(table["label"], positive)
    return table, Task(classes, binary=positive is not None)


def study_labels(labels: pd.Series, positive: str | None) -> tuple[pd.Series, list[str]]:
    """Return the labels as the study sees them, and its classes. The positive class is last."""
    classes = sorted(set(labels), key=plain)
    if len(classes) < 2:
        raise InputError(f"a study needs two classes or more, but the only one is {classes[0]!r}")
    if positive is None:
        return labels, classes
    chosen = next((name for name in classes if plain(name) == plain(positive)), None)
    if chosen is None:
        raise InputError(f"positive: {positive!r} is none of the classes {quoted(classes)}")
    classes.remove(chosen)
    rest = classes[0] if len(classes) == 1 else f"not {chosen}"
    return labels.where(labels == chosen, rest), [rest, chosen]
