"""The registry of targets."""

import pandas as pd

from dentflow.targets.binary import Binary
from dentflow.targets.multiclass import Multiclass
from dentflow.targets.target import Target

TARGETS: dict[str, type[Target]] = {target.kind: target for target in (Binary, Multiclass)}


def read_target(labels: pd.Series, positive: str | None) -> Target:
    """Naming a positive class makes a study binary."""
    return TARGETS["multiclass" if positive is None else "binary"].read(labels, positive)
