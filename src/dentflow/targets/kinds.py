"""The registry of targets."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cells.label_checks import check_labels
from dentflow.targets.binary import Binary
from dentflow.targets.continuous import Continuous, ContinuousLabels
from dentflow.targets.labelling import Labelling
from dentflow.targets.multiclass import Multiclass
from dentflow.targets.multilabel import Multilabel, MultilabelLabels
from dentflow.targets.ordinal import Ordinal, OrdinalLabels
from dentflow.targets.target import Target

_TARGETS: list[type[Target]] = [Binary, Multiclass, Ordinal, Continuous, Multilabel]
TARGETS = {target.kind: target for target in _TARGETS}
NamedLabelling = OrdinalLabels | ContinuousLabels | MultilabelLabels  # a study's `target`


@dataclass(frozen=True)
class ClassLabels(Labelling):
    """Those of a study that names no `target`. Naming a positive class makes it binary."""

    positive: str | None = None

    def check(self, labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
        return check_labels(labels, trusted)

    def target(self, labels: pd.Series) -> Target:
        if self.positive is None:
            return Multiclass.read(labels)
        return Binary.read(labels, self.positive)
