import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentflow.cells.leaks import check_leaks

RANDOM = np.random.default_rng(0)
STAGE = pd.Series(RANDOM.integers(0, 4, 120))
ROWS = pd.DataFrame(
    {"label": STAGE.map(dict(enumerate(["none", "mild", "moderate", "severe"])))}
).assign(patient_id=STAGE.index)
FEW = STAGE.index % 17 == 0
RECODINGS = {
    "flag": (STAGE == 3) * 1.0,
    "flag with blanks": ((STAGE == 1) * 1.0).mask(FEW),
    "flag with 99 for blanks": ((STAGE == 1) * 1.0).mask(FEW, 99),
    "standardised flag": (STAGE == 3) * 2.31 - 0.58,
    "coarser grade": STAGE // 2,
    "finer grade": 3 * STAGE + RANDOM.integers(0, 3, 120),
    "scattered codes": STAGE + 10 * RANDOM.integers(1, 6, 120),
    "text": (ROWS["label"] + np.where(STAGE.index % 2, " a", " b")).mask(FEW),
    "measured in the ill only": pd.Series(RANDOM.normal(size=120)).mask(STAGE == 0),
}


def findings(columns, rows=ROWS):
    return check_leaks(pd.DataFrame(columns), rows, "remove it")


@pytest.mark.parametrize("name", RECODINGS)
def test_a_recoded_outcome_is_refused(name):
    (problem,) = findings({name: RECODINGS[name], "noise": np.arange(120) % 3}).problems
    assert repr(name) in problem


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_a_measurement_that_separates_the_classes_only_gets_a_note(decimals):
    strong = (30 * (STAGE == 3) + np.random.default_rng(1).normal(0, 3, 120)).round(decimals)
    said = findings({"strong": strong})
    assert not said.problems and "'strong'" in said.notes[0]


def test_a_sign_with_exceptions_and_a_sparse_match_pass():
    flag = RECODINGS["flag"]
    sparse = flag.where(flag.groupby(flag).cumcount() < 6)
    assert not findings({"sign": flag.mask(FEW, 1 - flag), "sparse": sparse}).problems


def test_a_patients_rows_count_once():
    patients = np.repeat(np.arange(12), 10)
    rows = pd.DataFrame({"patient_id": patients, "label": np.where(patients % 2, "a", "b")})
    assert not findings({"age": 30.0 + patients}, rows).problems


@given(st.integers(0, 10_000), st.integers(10, 60))
def test_noise_is_not_refused(seed, cases):
    random = np.random.default_rng(seed)
    labels = random.choice(["a", "b", "c"], cases, p=[0.6, 0.3, 0.1])
    noise = pd.DataFrame(random.poisson(random.uniform(0.05, 3, 40), (cases, 40)), dtype=float)
    noise = noise.mask(random.random(noise.shape) < random.random(40))
    assert not findings(noise, pd.DataFrame({"label": labels, "patient_id": range(cases)})).problems
