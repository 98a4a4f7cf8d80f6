"""The section with Table 1."""

import pandas as pd

from dentflow.cohort.feature_columns import clinical_columns
from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.evaluation.table_one import patient_counts, table_one
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import p_value

_BY_PATIENT = "Each patient counts once, by the mean or the commonest value of their cases."
_SEVERAL = " Those with cases of several {} are left out of the tests."
_SELECTED = " The features were selected on these patients, so their p-values are too small."


def table_one_section(page: Page, results: StudyResults, selected: pd.DataFrame) -> None:
    """`selected` holds the features that the final model chose."""
    samples = results.samples.set_index("sample_id")
    clinical = clinical_columns(results.samples).rename(
        columns=lambda name: name.removeprefix(CLINICAL_PREFIX)
    )
    described = samples[["age", "sex", "center"]].mask(lambda values: values == "")
    described = described.drop(columns=[name.lower() for name in clinical], errors="ignore")
    values = described.loc[:, described.nunique() > 1].join(clinical).join(selected)
    if values.empty:
        return
    held = samples.index.isin(results.rows("splits", protocol="holdout", role="test")["sample_id"])
    page.section("Table 1")
    who = "The patients outside the hold-out" if held.any() else "All patients"
    _add_table(page, results, "table_1", values[~held], who, _SELECTED if selected.size else "")
    if held.any():
        _add_table(page, results, "table_1_holdout", values[held], "The hold-out's patients", "")


def _add_table(
    page: Page, results: StudyResults, name: str, values: pd.DataFrame, who: str, remark: str
) -> None:
    samples, nouns = results.samples.set_index("sample_id"), results.target.group_noun[1]
    groups = results.target.group_names(samples["label"])
    names = list(groups.cat.categories)
    parts = groups.loc[values.index].astype(str), names, samples["group"]
    table, counts = table_one(values, *parts), patient_counts(*parts)
    table["p"] = table["p"].map(p_value)
    table.loc[table["variable"].duplicated(), ["variable", "test", "p"]] = ""
    sides = [*names, f"Several {nouns}"]
    heads = [f"{side} (n = {count})" for side, count in zip(sides, counts, strict=False)]
    table.columns = ["Variable", "Shown as", *heads, "Missing", "Test", "p"]
    several = _SEVERAL.format(nouns) if len(counts) == len(sides) else ""
    page.table(name, table, f"{who}, with nothing filled in. {_BY_PATIENT}{several}{remark}")
