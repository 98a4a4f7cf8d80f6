"""The labels of new cases, in a saved model's terms."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dentflow.arms.saved import SavedModel
from dentflow.cells.findings import Findings
from dentflow.cohort.columns import Listing
from dentflow.common.tables import plain
from dentflow.targets.target import Target

log = logging.getLogger(__name__)


def labels_by_class(saved: SavedModel) -> dict[str, list[str]]:
    """Each class that the model knows, with the labels that stand for it."""
    merged = {plain(label) for labels in saved.merged_labels.values() for label in labels}
    return {
        name: [*saved.merged_labels.get(name, []), *([] if plain(name) in merged else [name])]
        for name in [*saved.cohort_classes, *saved.classes]
    }


def with_model_labels(listing: Listing, target: Target, cohort_classes: Sequence[str]) -> Listing:
    """Labels in the model's spelling, after the checks that labels for training get."""
    findings = Findings(list(listing.problems), list(listing.notes))
    labels = target.recognised(listing.rows["label"], cohort_classes, findings)
    for note in findings.notes:
        log.warning(note)
    return replace(listing, rows=listing.rows.assign(label=labels), **vars(findings))
