"""The three protocols, as one table of (sample_id, protocol, fold, role)."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from dentflow.common.errors import InputError, quoted, refuse
from dentflow.splits.assignments import Assignments
from dentflow.splits.balance import draw_groups, patients_in, stratified_folds
from dentflow.targets.target import Target

HOLDOUT_FOLD = "0"
FINAL, FINAL_FOLD = "final", "all"  # the fit on everyone outside the hold-out; it has no test
PROBE = "probe"  # the leakage probe's split by image, which leaks on purpose
CENTER_CONTROL = "center_control"  # what a centre's gap is judged against
LEARNING = "learning_curve"  # the internal folds again, with fewer training patients
LEARNING_DIVISORS = (2, 4, 8)
_FEWEST_TO_LEARN_FROM = 5  # patients of each class
RESERVED_FOLDS = {"pooled", "mean"}  # scopes in the metrics table
OuterFold = tuple[str, str, pd.DataFrame, pd.DataFrame]


@dataclass(frozen=True)
class SplitSettings:
    protocols: list[str]
    folds: int = 5
    validation_fraction: float = 0.15
    holdout_fraction: float = 0.2
    salt: str = "0"
    probe: bool = False
    center_control: bool = False  # only beside `cross_center`
    learning_curve: bool = False


def make_splits(
    samples: pd.DataFrame,
    settings: SplitSettings,
    assignments: Assignments,
    target: Target | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the splits and notes for the report. New placements are added to `assignments`.

    Without a target, the labels are classes.
    """
    notes: list[str] = []
    tables, problems = [], []
    labels = samples["label"]
    required = target.required(labels) if target else pd.get_dummies(labels)
    samples = samples.assign(label=target.named_strata(labels) if target else labels)
    for protocol, fold, rest, test in _outer_folds(samples, required, settings, assignments, notes):
        where = f"{protocol} fold {fold!r}"
        if fold in RESERVED_FOLDS or rest.empty or (test.empty and protocol != FINAL):
            reason = "a reserved name" if fold in RESERVED_FOLDS else "one side without patients"
            problems.append(f"{where} has {reason}")
            continue
        roles = _training_roles(protocol, fold, rest, settings, assignments)
        problems += [f"{where} has {lack}" for lack in _lacks(rest, roles, required, settings)]
        if protocol in settings.protocols and (absent := _absent(required, test)):
            notes.append(
                f"The test part of {where} has no image of class {quoted(absent)}, "
                "so some of its metrics are undefined."
            )
        roles = pd.concat([roles, pd.Series("test", index=test.index, dtype=str)]).sort_index()
        ids = samples.loc[roles.index, "sample_id"]
        columns = {"sample_id": ids, "protocol": protocol, "fold": fold, "role": roles}
        tables.append(pd.DataFrame(columns))
    refuse("the cohort cannot be split", problems)
    return pd.concat(tables, ignore_index=True), notes + assignments.notes


def controlled_center(fold: str) -> str:
    """The centre that a fold of the control tests."""
    return fold.rpartition("-")[0]


def learning_divisor(fold: str) -> int:
    """By how much a fold of the learning curve has fewer training patients."""
    return int(fold.rpartition("-")[2])


def _training_roles(
    protocol: str, fold: str, rest: pd.DataFrame, settings: SplitSettings, assignments: Assignments
) -> pd.Series:
    share = settings.validation_fraction
    if not share:
        return pd.Series("train", index=rest.index)
    outer = f"{settings.folds}-fold" if protocol == "internal" else protocol
    shares = {"train": 1 - share, "validation": share}
    return assignments.assign(
        f"{share:g} validation of {outer} {fold}", rest, shares, settings.salt
    )


def _absent(required: pd.DataFrame, part: pd.DataFrame) -> list[str]:
    return sorted(required.columns[~required.loc[part.index].any()])


def _lacks(
    rest: pd.DataFrame, roles: pd.Series, required: pd.DataFrame, settings: SplitSettings
) -> list[str]:
    """Why no model can be fitted to these patients."""
    lacks = []
    if settings.validation_fraction and rest.loc[roles == "validation", "label"].nunique() < 2:
        lacks.append(
            "too few patients to validate on two classes; "
            "add patients or raise `validation_fraction`"
        )
    if absent := _absent(required, rest[roles == "train"]):
        lacks.append(f"no training patient of class {quoted(absent)}")
    return lacks


def _outer_folds(
    samples: pd.DataFrame,
    required: pd.DataFrame,
    settings: SplitSettings,
    assignments: Assignments,
    notes: list[str],
) -> Iterator[OuterFold]:
    """Yield (protocol, fold, the patients to learn from, the patients to test on)."""
    held = pd.Series(False, index=samples.index)
    if "holdout" in settings.protocols:
        held = _hold_out(samples, settings, assignments)
    development = samples[~held]
    if "internal" in settings.protocols:
        folds = _internal_folds(development, required, settings, assignments)
        internal = []
        for fold in sorted(set(folds), key=lambda name: (len(name), name)):
            internal.append(
                ("internal", fold, development[folds != fold], development[folds == fold])
            )
        yield from internal
        if settings.learning_curve:
            yield from _learning_folds(internal, required, settings, assignments, notes)
    if "cross_center" in settings.protocols:
        for center in _center_folds(development, notes):
            yield center
            if settings.center_control:
                yield from _control_folds(center, required, settings, assignments, notes)
    if "holdout" in settings.protocols:
        yield "holdout", HOLDOUT_FOLD, development, samples[held]
    if settings.probe:
        images = development["sample_id"]
        strangers = development.assign(patient_id=images, group=images)
        folds = stratified_folds(strangers, settings.folds, settings.salt)
        for fold in sorted(set(folds)):
            yield PROBE, fold, strangers[folds != fold], strangers[folds == fold]
    yield FINAL, FINAL_FOLD, development, development[:0]


def _hold_out(
    samples: pd.DataFrame, settings: SplitSettings, assignments: Assignments
) -> pd.Series:
    share = settings.holdout_fraction
    name = f"{share:g} hold-out"
    if assignments.partitions and name not in assignments.partitions:
        assignments.notes.append(
            f"The {share:.0%} hold-out was carved out after this study had been split without it. "
            "Its patients may have informed choices made before then."
        )
    shares = {"development": 1 - share, "holdout": share}
    return assignments.assign(name, samples, shares, settings.salt) == "holdout"


def _internal_folds(
    samples: pd.DataFrame, required: pd.DataFrame, settings: SplitSettings, assignments: Assignments
) -> pd.Series:
    if (samples["fold"] != "").any():
        folds = samples.groupby("group")["fold"].unique()
        refuse(
            "the manifest's fold column splits patients",
            [
                f"patient {group!r} (or one who shares a picture) is in folds "
                + quoted(sorted(its_folds))
                for group, its_folds in folds.items()
                if len(its_folds) > 1
            ],
        )
        return samples["fold"]
    patients = patients_in(required.loc[samples.index], samples["group"]).sort_index()
    refuse(
        f"too few patients for {settings.folds} folds",
        [
            f"class {label!r} has {count}; lower `folds`, or merge or drop the class"
            for label, count in patients[patients < settings.folds].items()
        ],
    )
    shares = {str(fold): 1 / settings.folds for fold in range(settings.folds)}
    return assignments.assign(f"{settings.folds} folds", samples, shares, settings.salt)


def _center_folds(samples: pd.DataFrame, notes: list[str]) -> Iterator[OuterFold]:
    centers = sorted(set(samples["center"]) - {""})
    if len(centers) < 2:
        raise InputError(
            f"cross_center needs a `center` column with two centres or more; found {len(centers)}"
        )
    for center in centers:
        inside = samples["center"] == center
        seen_there = samples["group"].isin(samples.loc[inside, "group"])
        left_out = samples[seen_there & ~inside]
        if not left_out.empty:
            notes.append(
                f"When testing on centre {center!r}, {len(left_out)} images from elsewhere were "
                "left out of training, because their patients were also seen there: "
                f"{quoted(sorted(set(left_out['patient_id'])))}."
            )
        yield "cross_center", center, samples[~seen_there], samples[inside]


def _learning_folds(
    internal: list[OuterFold],
    required: pd.DataFrame,
    settings: SplitSettings,
    assignments: Assignments,
    notes: list[str],
) -> Iterator[OuterFold]:
    """Each smaller sample lies within the larger ones. A size is kept only if every fold has it."""
    for divisor in LEARNING_DIVISORS:
        folds = []
        for _, name, rest, test in internal:
            fold, count = f"{name}-{divisor}", rest["group"].nunique() // divisor
            drawn = draw_groups(rest, max(count, 1), f"{settings.salt}/learning {name}")
            roles = _training_roles(LEARNING, fold, drawn, settings, assignments)
            train = drawn[roles == "train"]
            fewest = patients_in(required.loc[train.index], train["group"]).min()
            if fewest < _FEWEST_TO_LEARN_FROM or _lacks(drawn, roles, required, settings):
                notes.append(f"There are too few patients to learn from 1/{divisor} of them.")
                return
            folds.append((LEARNING, fold, drawn, test))
        yield from folds


def _control_folds(
    center_fold: OuterFold,
    required: pd.DataFrame,
    settings: SplitSettings,
    assignments: Assignments,
    notes: list[str],
) -> list[OuterFold]:
    """Two fits, each tested on half of the centre, and trained on as many patients as its own fit.

    Patients of the other half take the place of some from elsewhere, up to the centre's share of
    the cohort. One fit could test only half of the centre, and more would test no one new.
    """
    _, center, elsewhere, inside = center_fold
    size = elsewhere["group"].nunique()
    share = inside["group"].nunique() / (inside["group"].nunique() + size)
    halves = assignments.assign(
        f"halves of centre {center}", inside, {"1": 0.5, "2": 0.5}, settings.salt
    )
    folds = []
    for half in ("1", "2"):
        fold, test = f"{center}-{half}", inside[halves == half]
        salt = f"{settings.salt}/control {fold}"
        local = draw_groups(inside[halves != half], round(size * share), salt)
        rest = pd.concat([local, draw_groups(elsewhere, size - local["group"].nunique(), salt)])
        if test.empty or local.empty:
            break
        roles = _training_roles(CENTER_CONTROL, fold, rest, settings, assignments)
        if _lacks(rest, roles, required, settings):
            break
        folds.append((CENTER_CONTROL, fold, rest, test))
    else:
        return folds
    notes.append(f"There are too few patients for a control of centre {center!r}.")
    return []
