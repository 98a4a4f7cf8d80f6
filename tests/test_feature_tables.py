import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentflow.cells.numbers import parse_numbers
from dentflow.cohort.features import read_feature_table
from dentflow.cohort.ingest import ingest_cohort
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout
from dentflow.config.cohorts import Cohort


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    values = pd.DataFrame(random.normal(0, 2000, (30, 6)).round(4), columns=[*"abcde", "glcm_Id"])
    return values.assign(patient_id=[f"P{n:02d}" for n in range(30)], label=["0", "1"] * 15)


def ingest(folder, table, **cohort):
    table.to_csv(folder / "t.csv", index=False)
    return ingest_cohort(Cohort(table=folder / "t.csv", **cohort), folder / "t.csv", folder)


def features(path):
    listing, values = read_feature_table(path, Layout())
    assert not listing.problems
    return listing.rows.join(values).sort_values("sample_id", ignore_index=True)


def test_a_table_as_people_save_it_gives_the_same_features(tmp_path, table):
    table.to_csv(tmp_path / "clean.csv", index=False)
    table[::-1].to_csv(tmp_path / "eu.csv", sep=";", decimal=",", encoding="utf-8-sig")
    table.to_csv(tmp_path / "grouped.tsv.gz", sep="\t", float_format="{:,.4f}".format, index=False)
    table.astype({"label": float}).set_index("patient_id").to_parquet(tmp_path / "t.parquet")
    table[table.columns[::-1]].to_excel(tmp_path / "t.xlsx", startrow=2)
    clean = features(tmp_path / "clean.csv")
    assert clean["a"].tolist() == table["a"].tolist()
    for name in ("eu.csv", "grouped.tsv.gz", "t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(features(tmp_path / name), clean)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=8), st.sampled_from(".,")
)
def test_numbers_are_read_exactly_with_either_mark(values, mark):
    cells = [repr(value).replace(".", mark) for value in [0.5, *values]]
    assert parse_numbers(pd.DataFrame(cells))[0][0].tolist() == [0.5, *values]


def test_columns_that_are_no_features_are_left_out(tmp_path, table):
    extra = {
        "diagnostics_Mask_VoxelNum": table["a"],
        "constant": 1,
        "notes": "seen " + table["patient_id"],
    }
    extra |= {"counter": range(30), "MRN": np.arange(30) * 977 + 10**6}
    table.assign(**extra).to_csv(tmp_path / "t.csv", index=False)
    listing, values = read_feature_table(tmp_path / "t.csv", Layout())
    assert list(values) == [*"abcde", "glcm_Id"]
    assert all(name in " ".join(listing.notes) for name in extra)


def test_blanks_and_infinities_become_missing_and_a_typo_is_refused(tmp_path, table):
    table = table.astype(object)
    table.loc[:3, "a"] = ["", "inf", "NA", "-Infinity"]
    assert "4 feature values are blank" in ingest(tmp_path, table).notes[0]
    table.loc[5, "b"] = "1.2.3"
    with pytest.raises(InputError, match=r"row 7: b is '1\.2\.3'"):
        ingest(tmp_path, table)


def test_a_row_of_totals_is_refused(tmp_path, table):
    totals = table[:1].assign(patient_id="Total", label="15")
    with pytest.raises(InputError, match="row 32 looks like a spreadsheet's summary"):
        ingest(tmp_path, pd.concat([table, totals])[["patient_id", "label", "a", "b"]])


def test_a_comma_that_could_be_either_is_not_guessed():
    assert parse_numbers(pd.DataFrame(["1,234", "12"]))[1][0].tolist() == [True, False]
    assert parse_numbers(pd.DataFrame(["1,234", "0,5"]))[0][0].tolist() == [1.234, 0.5]
    assert parse_numbers(pd.DataFrame(["1,234", "0.5"]))[0][0].tolist() == [1234, 0.5]


def test_a_copy_of_the_label_is_refused(tmp_path, table):
    table["stage"] = 5 - 2 * table["label"].astype(int)
    for cohort in ({}, {"clinical": ["stage"]}):
        with pytest.raises(InputError, match="'stage' is a copy of the label"):
            ingest(tmp_path, table, **cohort)
    assert len(ingest(tmp_path, table, ignore=["stage"]).samples) == 30


def test_repeated_rows_share_a_group(tmp_path, table):
    again = pd.concat([table, table[:1], table[1:2].assign(patient_id="other")])
    samples = ingest(tmp_path, again).samples
    assert (
        len(samples) == 32 and samples["sample_id"].is_unique and samples["group"].nunique() == 30
    )


def test_clinical_columns_are_numbers_or_categories(tmp_path, table):
    table = table.assign(
        age=range(40, 70), smoker=["Yes", "yes ", "no", "", "no"] * 6, stage=[1, 2, 3] * 10
    )
    samples = ingest(tmp_path, table, clinical=["age", "smoker"], categorical=["stage"]).samples
    assert samples["clinical_age"].dtype == float and set(samples["clinical_stage"]) == set("123")
    assert (
        samples["clinical_smoker"].nunique() == 2 and samples["clinical_smoker"].isna().sum() == 6
    )


def test_a_column_of_oddly_written_numbers_is_refused_not_dropped(tmp_path, table):
    table["a"] = table["a"].abs().map("({})".format)
    with pytest.raises(InputError, match=r"row 2: a is '\("):
        ingest(tmp_path, table)
