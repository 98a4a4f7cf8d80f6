import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentflow.cells.label_checks import check_labels, negative_classes
from dentflow.cohort.columns import Listing
from dentflow.sources.labels import with_model_labels
from dentflow.targets.multiclass import Multiclass


def labels(counts):
    cells = [label for label, count in counts.items() for _ in range(count)]
    return pd.Series(cells, range(2, len(cells) + 2), dtype=str)


MISSING = """NA|n/a|N.A.|#N/A|#REF!|?|??|-|--|.|nan|NULL|<NA>|\\N|unknown|Not available|(blank)|TBD
missing|None|none|-1|999"""
NEIGHBOURS = """grade 1|grade 2,Class II|Class III,classii|classiii,T1|T2,pT1a|pT1b,4|4*
stage IIIa|stage IIIb,molar|premolar,normal|abnormal,+ve|-ve,HER2+|HER2-,+|++,typical|atypical
male|female,erupted|unerupted,microdontia|macrodontia,hypodontia|hyperdontia,internal|external
MOD|MO,SCC|BCC,typeA|typeB,11|21,1.5|15,1-2|12,<5|>5,root_filled|not_root_filled,mesial|distal
caries|no caries,reversible pulpitis|irreversible pulpitis,轻度龋齿|重度龋齿"""


@pytest.mark.parametrize("spelling", re.split(r"[|\n]", MISSING))
def test_a_missing_label_is_refused_with_its_rows(spelling):
    (problem,) = check_labels(labels({"caries": 30, "healthy": 30, spelling: 2})).problems
    assert f"rows 62, 63: the label is {spelling!r}" in problem


@pytest.mark.parametrize(
    "classes",
    [
        {"none": 32, "metastasis": 3},
        {"none": 2, "mild": 40, "severe": 40},
        {"+": 40, "-": 3},
        {"-1": 5, "1": 60},
        {"decayed": 30, "missing": 20, "filled": 30},
        {str(grade): 3 if grade == 9 else 20 for grade in range(10)},
        {"crown/bridge": 20, "healthy": 20},
        {"1,5": 20, "1": 20, "15": 3},
    ],
    ids=str,
)
def test_real_classes_pass(classes):
    assert not check_labels(labels(classes)).problems


@pytest.mark.parametrize("pair", re.split(r"[,\n]", NEIGHBOURS))
@pytest.mark.parametrize("counts", [(60, 2), (2, 60), (30, 30)])
def test_real_neighbours_stay_apart(pair, counts):
    findings = check_labels(labels(dict(zip(pair.split("|"), counts, strict=True))))
    assert not findings.problems and not findings.notes


@pytest.mark.parametrize(
    ("meant", "typo", "count"),
    [
        ("caries", "carries", 25),
        ("caries", "caries?", 25),
        ("root filled", "root-filled", 25),
        ("tumour", "tumor", 25),
        ("Class II", "class 2", 25),
        ("yes", "y", 25),
        ("yes", "yse", 1),
        ("caries", "carious", 3),
        ("grade 1", "grde 1", 1),
        ("moderate", "mod", 1),
    ],
)
def test_another_spelling_of_a_class_is_refused_by_name(meant, typo, count):
    (problem,) = check_labels(labels({meant: 30, "other": 30, typo: count})).problems
    assert repr(typo) in problem and repr(meant) in problem


@given(st.sampled_from(["caries", "healthy", "malignant", "impacted"]), st.data())
def test_any_one_slip_of_the_finger_is_refused(word, data):
    at = data.draw(st.integers(1, len(word) - 2))
    start, letter, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
    middle = data.draw(
        st.sampled_from([following, following + letter, "q" + following, letter * 2 + following])
    )
    assert check_labels(labels({word: 30, "other": 30, start + middle + end: 1})).problems


def test_two_common_classes_that_look_alike_get_a_note():
    findings = check_labels(labels({"crowned": 30, "crowded": 20}))
    assert not findings.problems and "'crowded'" in findings.notes[0]


@pytest.mark.parametrize("both", ["caries;crown", "crown | caries", "caries, crown", "caries;pin"])
def test_a_label_that_lists_several_classes_is_refused(both):
    (problem,) = check_labels(labels({"caries": 9, "crown": 9, both: 9})).problems
    assert repr(both) in problem and "several classes" in problem


def test_a_list_that_overlaps_no_class_is_named():
    findings = check_labels(labels({"healthy": 9, "crown;pin": 9}))
    assert not findings.problems and "'crown;pin'" in findings.notes[0]


def test_the_negative_classes_are_listed():
    cohort = labels({"Caries": 3, "healthy": 4, "crown": 2})
    assert negative_classes(cohort, "caries") == ["positive: caries; negative: crown 2, healthy 4"]
    assert not negative_classes(cohort, None)


def validation(counts, classes=("not caries", "caries"), cohort_classes=None):
    rows = labels(counts).to_frame("label")
    listing = Listing(Path("new.csv"), rows, rows[[]], [], [])
    return with_model_labels(listing, Multiclass(list(classes)), cohort_classes or ())


@pytest.mark.parametrize("cohort_classes", [None, ["caries", "crown", "healthy"]])
def test_predict_checks_labels_as_training_does(cohort_classes):
    clean = validation({"CARIES": 2, "crown": 1, "healthy": 1}, cohort_classes=cohort_classes)
    assert not clean.problems
    assert clean.rows["label"].tolist() == ["caries"] * 2 + ["not caries"] * 2
    for odd in ("NA", "carries", "cories", "caries;crown"):
        listing = validation({"caries": 2, "healthy": 2, odd: 2}, cohort_classes=cohort_classes)
        assert repr(odd) in " ".join(listing.problems)


def test_a_label_that_training_never_saw_is_refused_or_else_named():
    counts = {"caries": 5, "decay": 5}
    assert "'decay'" in validation(counts, cohort_classes=["caries", "a", "b"]).problems[0]
    assert validation(counts).notes == ["The labels 'decay' count as 'not caries'."]


def test_predict_keeps_a_stored_models_classes_and_takes_unknown_labels_as_none():
    stored = validation({"+ve": 1, "unknown": 1}, ["'+ve", "unknown"])
    assert not stored.problems and stored.rows["label"].tolist() == ["'+ve", "unknown"]
    unlabelled = validation({"?": 3})
    assert not unlabelled.problems and (unlabelled.rows["label"] == "").all()
