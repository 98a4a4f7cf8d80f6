"""The labels of new cases, in a saved model's terms."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dentflow.arms.saved import SavedModel
from dentflow.cells.findings import in_rows
from dentflow.cells.label_checks import check_labels, missing_labels, misspelt
from dentflow.cells.spelling import likeness
from dentflow.cohort.columns import Listing
from dentflow.common.errors import quoted
from dentflow.common.tables import plain, unguarded

log = logging.getLogger(__name__)


def labels_by_class(saved: SavedModel) -> dict[str, list[str]]:
    """Each class that the model knows, with the labels that stand for it."""
    merged = {plain(label) for labels in saved.merged_labels.values() for label in labels}
    return {
        name: [*saved.merged_labels.get(name, []), *([] if plain(name) in merged else [name])]
        for name in [*saved.cohort_classes, *saved.classes]
    }


def with_model_labels(
    listing: Listing, classes: list[str], cohort_classes: Sequence[str] | None = None
) -> Listing:
    """Labels in the model's spelling, after the checks that labels for training get.

    A model that sets one class against the rest needs the `cohort_classes` that it was trained on
    to know the rest. Without them, any label that passes the checks is among the rest, with a note.
    """
    listing = replace(listing, problems=list(listing.problems), notes=list(listing.notes))
    labels = listing.rows["label"]
    known = {_key(name): name for name in classes}
    is_against_rest = classes[0] == f"not {classes[-1]}"
    if is_against_rest:
        known = {_key(name): classes[0] for name in cohort_classes or ()} | known
    mapped = labels.map(_key).map(known)
    missing = missing_labels(labels)
    if missing.all() and mapped.isna().all():
        return _logged(replace(listing, rows=listing.rows.assign(label="")))

    listing.add(check_labels(labels, trusted=set(labels[mapped.notna()])))
    strangers = sorted(set(labels[mapped.isna() & ~missing]))
    may_be_the_rest = is_against_rest and not cohort_classes and (mapped == classes[-1]).any()
    if may_be_the_rest and strangers:
        # However often it occurs, a label that is close to the positive class is not the rest.
        typos = [misspelt(labels, n, classes[-1]) for n in strangers if likeness(n, classes[-1])]
        listing.problems += [typo for typo in typos if typo not in listing.problems]
        listing.notes.append(f"The labels {quoted(strangers, 30)} count as {classes[0]!r}.")
        mapped = mapped.fillna(classes[0])
    elif strangers:
        names = dict.fromkeys([*classes, *(cohort_classes or ())])
        remedy = f"; write {classes[0]!r} for another negative class" if is_against_rest else ""
        listing.problems.append(
            f"{in_rows(labels.isin(strangers))}: the labels {quoted(strangers)} are none of the "
            f"model's classes {quoted(names)}{remedy}"
        )
    return _logged(replace(listing, rows=listing.rows.assign(label=mapped)))


def _key(label: str) -> str:
    return plain(unguarded(label))  # a stored class may have kept a CSV's apostrophe


def _logged(listing: Listing) -> Listing:
    for note in listing.notes:
        log.warning(note)
    return listing
