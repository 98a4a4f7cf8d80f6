import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import random_cohort

from dentflow.common.errors import InputError
from dentflow.splits.assignments import Assignments
from dentflow.splits.leakage import check_no_leakage
from dentflow.splits.protocols import CENTER_CONTROL, SplitSettings, controlled_center, make_splits

ALL = SplitSettings(["internal", "cross_center", "holdout"])
INTERNAL = SplitSettings(["internal"])
cohorts = st.builds(random_cohort, st.integers(0, 10**6), st.integers(70, 160), st.integers(2, 4))


def split(samples, settings=ALL, assignments=None):
    splits, _ = make_splits(samples, settings, assignments or Assignments())
    return splits.merge(samples.drop(columns="fold"))


def roles(rows):
    return set(rows[["protocol", "fold", "patient_id", "role"]].itertuples(index=False))


@settings(max_examples=20)
@given(cohorts)
def test_no_patient_crosses_a_split(samples):
    rows = split(samples)
    assert rows.groupby(["protocol", "fold", "patient_id"])["role"].nunique().max() == 1
    held = set(rows.query("protocol == 'holdout' and role == 'test'")["patient_id"])
    assert held and not held & set(rows.query("protocol != 'holdout'")["patient_id"])
    for protocol in ("internal", "cross_center"):
        tested = rows[(rows["protocol"] == protocol) & (rows["role"] == "test")]
        assert sorted(tested["sample_id"]) == list(
            samples.query("patient_id not in @held")["sample_id"]
        )
    external = rows.query("protocol == 'cross_center'")
    assert ((external["center"] == external["fold"]) == (external["role"] == "test")).all()


@settings(max_examples=20)
@given(cohorts)
def test_folds_and_validation_parts_are_balanced(samples):
    rows = split(samples, INTERNAL)
    tests = rows.query("role == 'test'")
    counts = pd.crosstab(tests["fold"], tests["label"])
    assert (counts.max() - counts.min()).max() <= 4
    shares = (
        rows.query("role != 'test'").groupby("fold")["role"].agg(lambda r: (r != "train").mean())
    )
    assert shares.between(0.12, 0.18).all()


@settings(max_examples=20)
@given(cohorts)
def test_patients_keep_fold_and_role_when_the_cohort_changes(samples):
    memory = Assignments()
    before = split(samples[samples.index < 0.8 * len(samples)], INTERNAL, memory)
    changed = samples.assign(label=samples["label"].shift(1).bfill())
    split(changed.iloc[20:], INTERNAL, memory)
    assert roles(before) <= roles(split(changed, INTERNAL, memory))


def test_new_patients_restore_the_balance():
    samples, memory = random_cohort(0, 200), Assignments()
    first = split(samples.iloc[:250], INTERNAL, memory)
    gone = first.query("fold == '0' and role == 'test'")["patient_id"]
    tests = split(samples[~samples["patient_id"].isin(gone)], INTERNAL, memory).query(
        "role == 'test'"
    )
    sizes = tests["fold"].value_counts()
    assert sizes.max() - sizes.min() <= 4


def test_row_order_does_not_matter_but_the_salt_does():
    samples = random_cohort(1, 90)
    assert roles(split(samples.sample(frac=1, random_state=0))) == roles(split(samples))
    assert roles(split(samples, SplitSettings(["internal"], salt="1"))) != roles(
        split(samples, INTERNAL)
    )


def test_when_a_duplicate_joins_two_groups_the_smaller_moves(tmp_path):
    samples, memory = random_cohort(2, 90), Assignments()
    tests = split(samples, INTERNAL, memory).query("role == 'test'")
    large = tests.query("fold == '0'")["patient_id"].value_counts().idxmax()
    small = tests.query("fold == '1'")["patient_id"].value_counts().idxmin()
    samples["group"] = samples["group"].replace(large, small)
    memory.save(tmp_path / "split.json")
    splits, notes = make_splits(samples, INTERNAL, Assignments.load(tmp_path / "split.json"))
    moved = splits.merge(samples[["sample_id", "group"]]).query(
        "role == 'test' and group == @small"
    )
    assert set(moved["fold"]) == {"0"}
    assert any(repr(small) in note and "moved" in note for note in notes)


def test_a_fold_column_is_honoured_unless_it_splits_a_patient():
    samples = random_cohort(3, 90)
    samples["fold"] = samples["patient_id"].str[1:].astype(int).mod(3).map("abc".__getitem__)
    tests = split(samples, INTERNAL).query("role == 'test'").sort_values("sample_id")
    assert tests["fold"].tolist() == samples["fold"].tolist()
    row = samples[samples["patient_id"].duplicated()].index[0]
    samples.loc[row, "fold"] = "d"
    with pytest.raises(InputError, match=repr(samples.loc[row, "patient_id"])):
        split(samples, INTERNAL)


def test_impossible_splits_are_refused_by_name():
    samples = random_cohort(4, 90)
    rare = samples["label"].mask(samples["patient_id"].isin(["p0", "p2"]), "rare")
    with pytest.raises(InputError, match="'rare' has 2"):
        split(samples.assign(label=rare), INTERNAL)
    with pytest.raises(InputError, match="no training patient of class 'rare'"):
        split(samples.assign(label=rare), SplitSettings(["cross_center"]))
    with pytest.raises(InputError, match="two centres"):
        split(samples.assign(center=""))


@pytest.mark.parametrize("role", ["train", "validation"])
def test_the_leakage_check_names_the_patient(role):
    samples = random_cohort(5, 90)
    rows = split(samples)
    check_no_leakage(rows[["sample_id", "protocol", "fold", "role"]], samples)
    tests = rows.query("protocol == 'internal' and role == 'test'")
    leaked = tests[tests["patient_id"].duplicated()].index[0]
    rows.loc[leaked, "role"] = role
    with pytest.raises(InputError, match=repr(rows.loc[leaked, "patient_id"])):
        check_no_leakage(rows[["sample_id", "protocol", "fold", "role"]], samples)


CONTROLLED = SplitSettings(["cross_center", "holdout"], center_control=True)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(120, 200), st.integers(2, 4))
def test_the_control_learns_from_as_many_patients_and_tests_the_whole_centre(seed, size, centers):
    samples = random_cohort(seed, size, 2, centers)
    rows = split(samples, CONTROLLED)
    check_no_leakage(rows[["sample_id", "protocol", "fold", "role"]], samples)
    control = rows[rows["protocol"] == CENTER_CONTROL]
    for center, across in rows.query("protocol == 'cross_center'").groupby("fold"):
        halves = control[control["fold"].map(controlled_center) == center]
        tested = (sorted(part.query("role == 'test'")["sample_id"]) for part in (halves, across))
        assert next(tested) == next(tested)
        assert halves["fold"].nunique() == 2
        for _, learning in halves.query("role != 'test'").groupby("fold"):
            assert learning["group"].nunique() == across.query("role != 'test'")["group"].nunique()
            assert learning["center"].nunique() == centers


def test_the_control_changes_no_other_fold_and_hardly_changes_with_the_cohort():
    samples, memory = random_cohort(6, 200), Assignments()
    samples["center"] = samples["center"].replace("site0", "north-1")
    fewer = samples[~samples["patient_id"].isin(["p7", "p8"])]
    before = split(fewer, CONTROLLED, memory)
    without = split(fewer, SplitSettings(CONTROLLED.protocols))
    assert roles(before[before["protocol"] != CENTER_CONTROL]) == roles(without)
    assert roles(split(fewer.sample(frac=1, random_state=0), CONTROLLED)) == roles(before)
    lost = roles(before) - roles(split(samples, CONTROLLED, memory))
    assert len(lost) <= 8 and all(role != "test" for *_, role in lost)


def test_a_centre_too_small_for_a_control_gets_a_note_and_stops_nothing():
    samples = random_cohort(7, 120)
    samples["center"] = samples["center"].mask(samples["patient_id"] == "p0", "tiny")
    across = SplitSettings(["cross_center"], center_control=True)
    splits, notes = make_splits(samples, across, Assignments())
    folds = splits.loc[splits["protocol"] == CENTER_CONTROL, "fold"]
    assert set(folds.map(controlled_center)) == {"site0", "site1"}
    assert any("control" in note and "'tiny'" in note for note in notes)
