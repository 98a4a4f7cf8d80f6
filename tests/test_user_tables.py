import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentflow.cohort.columns import read_listing
from dentflow.common.delimited import delimited_rows
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout
from dentflow.common.results import write_csv
from dentflow.common.yamlfile import read_yaml


def cases(count=12, **columns):
    patients = [f"P{number}" for number in range(count)]
    return pd.DataFrame({"patient_id": patients, "label": ["a", "b"] * (count // 2)} | columns)


@pytest.fixture
def read(tmp_path):
    def read(table, **layout):
        path = tmp_path / "t.csv"
        text = table if isinstance(table, str) else table.to_csv(index=False)
        path.write_text(text, encoding="utf-8")
        return read_listing(path, Layout(**layout))

    return read


@pytest.mark.parametrize(
    ("count", "notes"),
    [
        (40, {5: '"seen'}),
        (40, {39: '"seen'}),
        (40, {25: '"seen', 30: '"again'}),
        (40, {25: '"', 26: '"'}),
        (20_000, {25: '"seen'}),
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_stray_quote_is_refused_with_its_row(read, count, notes, delimiter):
    table = cases(count, note=[notes.get(number, "fine") for number in range(count)])
    text = "\n".join(map(delimiter.join, [table.columns, *table.to_numpy()]))
    with pytest.raises(InputError, match=f"row {min(notes) + 2} opens a quote"):
        read(text)


@given(st.lists(st.lists(st.sampled_from(["a", '5"', "\n", ", ", '"x" ']), min_size=1), max_size=5))
def test_quotes_and_line_breaks_in_a_cell_are_read(cells):
    rows, text = [["P1", "a", "note " + "".join(parts)] for parts in cells], io.StringIO()
    csv.writer(text).writerows(rows)
    assert list(delimited_rows(text.getvalue().encode(), ",")) == rows


def test_what_dentflow_guards_against_spreadsheets_reads_back_as_it_was(tmp_path):
    table = cases(4, label=["+ve", "-ve", "=x", "'tis"])
    write_csv(table, tmp_path / "t.csv")
    assert list(read_listing(tmp_path / "t.csv", Layout()).rows["label"]) == list(table["label"])


@pytest.fixture
def workbook(tmp_path):
    def workbook(sheets, hidden=()):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=False)
                writer.sheets[name].sheet_state = "hidden" if name in hidden else "visible"
        return read_listing(tmp_path / "t.xlsx", Layout())

    return workbook


def test_only_the_visible_sheet_of_cases_is_read(workbook):
    legend = pd.DataFrame({"column": ["patient_id", "label"], "meaning": ["who", "what"]})
    summary = pd.DataFrame({"label": ["a", "b"], "count": 6})
    sheets = {"draft": cases(4), "legend": legend, "form": cases(0), "final": cases(), "n": summary}
    listing = workbook(sheets, hidden=["draft"])
    assert len(listing.rows) == 12
    assert listing.notes == ["Only the sheet 'final' is read, not 'draft', 'legend', 'form', 'n'."]
    with pytest.raises(InputError, match="hidden sheet 'draft'"):
        workbook({"legend": legend, "draft": cases()}, hidden=["draft"])


def test_cases_on_several_sheets_are_refused(workbook):
    with pytest.raises(InputError, match="sheets '2023', '2024'"):
        workbook({"2023": cases(), "2024": cases(center="north", sex="F", age=3)})


def test_units_totals_and_nameless_columns_are_named(read):
    listing = read("a,patient_id,label,\nmm,,,\n1,P1,x,seen\n,Total,1,\n")
    assert "row 2 looks like a row of units" in listing.problems[0]
    assert "row 4 looks like a spreadsheet's summary" in listing.problems[1]
    assert "Column 4 has values but no name" in listing.notes[0]


def test_one_patient_in_several_spellings_is_one_patient(read):
    written = ["7", "7.0", "7,00", "P1", "p1\u200b", "007", "1.1", "1.10", "8.0", "NA"]
    listing = read(cases(10, patient_id=written))
    assert listing.rows["patient_id"].tolist() == ["7", "7", "7", "P1", "P1", *written[5:]]
    assert not listing.problems and "'7.0 = 7'" in listing.notes[0]


@pytest.mark.parametrize("odd", ["#N/A", "n/a", "?", "-", "nan", "None", "unknown", "1.23457E+11"])
def test_a_patient_id_that_names_no_patient_is_refused(read, odd):
    (problem,) = read(cases(4, patient_id=["P1", odd, "P2", odd])).problems
    assert problem.startswith("rows 3, 5: patient_id") and repr(odd) in problem


AGES = list(range(31, 43))


@pytest.mark.parametrize("column", ["age", "depth"])
@pytest.mark.parametrize("form", ["{}y", "{} years", "0{}Y", "{},0 Jahre", "{} mm", "{}%"])
def test_numbers_with_one_unit_are_numbers(read, column, form):
    listing = read(cases(**{column: [form.format(age) for age in AGES]}), clinical=[column])
    assert not listing.problems and listing.rows[f"clinical_{column}"].tolist() == AGES


@pytest.mark.parametrize("word", ["not available", "Unknown", "n.a.", "#VALUE!", "999"])
def test_words_for_unknown_among_numbers_are_blanks(read, word):
    listing = read(cases(age=[*AGES[:4], *[word] * 8]), clinical=["age"])
    for column in ("age", "clinical_age"):
        assert listing.rows[column].dropna().tolist() == AGES[:4]
    assert not listing.problems and "unknown in 8 of 12" in listing.notes[0]


@pytest.mark.parametrize("column", ["age", "depth"])
@pytest.mark.parametrize("odd", ["declined", "6 months", ">89"])
def test_other_words_and_mixed_units_are_refused_unless_listed_as_codes(read, column, odd):
    table = cases(**{column: [*AGES[:5], *[odd] * 7]})
    problems = " ".join(read(table, clinical=[column]).problems)
    assert repr(odd) in problems and column in problems
    assert read(table, categorical=[column]).rows[f"clinical_{column}"].nunique() == 6


@pytest.mark.parametrize(
    "levels",
    ["2 3 4a 4b 4c 4a", "20-39 40-59 60+", "T1 T2 T3", "+ - ++", "none mild", "1st 2nd 3rd"],
)
def test_codes_and_bands_stay_categories(read, levels):
    cells = (levels.split() * 6)[:12]
    listing = read(cases(stage=cells), clinical=["stage"])
    assert not listing.problems and listing.rows["clinical_stage"].tolist() == cells


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("age", [f"{age}y 3m" for age in AGES]),
        ("pressure", [f"1{age}/80" for age in AGES]),
        ("cigarettes", ["none", 5, 20] * 4),
    ],
)
def test_unclear_measurements_never_become_categories_or_blanks(read, column, cells):
    assert repr(cells[0]) in read(cases(**{column: cells}), clinical=[column]).problems[0]


def test_spellings_of_a_category_are_merged_with_a_note(read):
    table = cases(
        sex=["M", "m", "male", "F", "Female", "femal", "F", "F", "M", "?", "other", "man"],
        smoker=["yes", "yes", "Y", "no", "no", "0"] * 2,
        center=["St Mary", "St Mary", "St. Mary", "Site A", "Site B", "NA"] * 2,
    )
    listing = read(table, clinical=["sex", "smoker"])
    assert listing.rows["sex"].tolist() == [*"MMMFFFFFM", "", "other", "M"]
    assert listing.rows["clinical_sex"].fillna("").tolist() == listing.rows["sex"].tolist()
    assert set(listing.rows["clinical_smoker"]) == {"yes", "no"}
    assert set(listing.rows["center"]) == {"St Mary", "Site A", "Site B", "NA"}
    assert not listing.problems and len(listing.notes) == 5
    assert "'M', 'm', 'male', 'man' count as one" in " ".join(listing.notes)


def test_sex_as_both_number_and_word_is_refused(read):
    assert "'1', '2'" in read(cases(sex=["M", "F", "1", "2"] * 3), clinical=["sex"]).problems[0]


def test_categories_take_a_saved_models_spelling(read):
    table = cases(4, sex=["male", "F", "unknown", "?"])
    for levels, expected in (
        (["M", "female"], ["M", "female", "", ""]),
        (["M", "male", "F", "unknown"], ["male", "F", "unknown", ""]),
    ):
        listing = read(table, categorical=["sex"], levels={"sex": levels})
        assert listing.rows["clinical_sex"].fillna("").tolist() == expected


def test_yaml_means_what_it_shows(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text("positive: 010\nratio: 1:30\nfolds: 10\nseed: 0\n")
    assert read_yaml(path) == {"positive": "010", "ratio": "1:30", "folds": 10, "seed": 0}
    path.write_text("folds: 10\nseed:\u00a00\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 2 has a no-break space"):
        read_yaml(path)
