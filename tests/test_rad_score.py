"""The Rad-score as a reader meets it: only what is printed and drawn is used."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.selection.path import lasso_path
from dentflow.selection.stages import Resamples
from dentflow.studies.signature import Signature
from dentflow.studies.signature.path_section import lasso_path_section
from dentflow.studies.signature.rad_score import FinalCases, fit_rad_scores
from dentflow.studies.signature.rad_score_section import rad_score_section, rad_score_topics
from dentflow.targets.binary import Binary
from dentflow.targets.multiclass import Multiclass

LONG = "mandible_left_wavelet-HLH_log-sigma-3-0-mm-3D_glszm_LargeAreaLowGrayLevelEmphasis"
SIGNATURE = ["energy", "idmn", LONG]


def cohort(rows=120, rows_a_patient=1):
    """Features of very different sizes, one far from 0 and one with blanks."""
    random = np.random.default_rng(0)
    patients = np.arange(rows) // rows_a_patient
    hidden = random.normal(size=(rows, 6))[patients] + 0.3 * random.normal(size=(rows, 6))
    risk = hidden[:, :4] @ [1, -1, 0.6, 0.5] + random.logistic(size=rows)[patients]
    table = pd.DataFrame(
        {
            "energy": 5e9 + 1e9 * hidden[:, 0],
            "idmn": 0.9990 + 1e-5 * hidden[:, 1],
            LONG: np.where(np.arange(rows) % 17, hidden[:, 2], np.nan),
            "noise": hidden[:, 4],
            "clinical_age": 60 + 10 * hidden[:, 3],
            "clinical_smoker": random.choice(
                np.array(["never", "once", "now", None]), rows, p=[0.45, 0.25, 0.25, 0.05]
            ),
        }
    )
    return table.assign(label=np.where(risk > 0, "ill", "well"), group=patients, held=False)


@dataclass
class Printed:
    text: str
    methods: str
    tables: dict
    figures: dict


class UndrawnPage(Page):
    def figure(self, name, figure, caption):
        self.blocks.append({"kind": "figure", "name": name, "figure": figure, "caption": caption})


@pytest.fixture
def printed(tmp_path):
    def print_sections(table, signature=SIGNATURE, path=False, icc=np.nan, **settings):
        table = table.assign(sample_id=[f"s{number}" for number in range(len(table))])
        study = Signature(kind="signature", cohort="c", positive="ill", **settings)
        features = table.drop(columns=["label", "group", "held"]).filter(regex="^(?!clinical_)")
        names = features.columns.drop("sample_id")
        methods = [(name, arm) for name in study.classifiers for arm in ("radiomics", "fusion")]
        stored = {
            "features": features,
            "splits": table.assign(
                protocol="holdout", role=np.where(table["held"], "test", "train")
            ),
            "selection": pd.DataFrame(
                {"protocol": "final", "feature": names, "selected": names.isin(signature)}
            ).assign(icc=icc),
            "metrics": pd.DataFrame(methods, columns=["model", "arm"]).assign(
                protocol="internal", variant=""
            ),
        }
        for name, rows in stored.items():
            rows.to_parquet(tmp_path / name)
        classes = sorted(set(table["label"]), reverse=True)
        known = {
            "tables": {name: tmp_path / name for name in stored},
            "target": Binary(classes) if len(classes) == 2 else Multiclass(classes),
            "protocol": "internal",
            "lead": {"model": study.classifiers[0], "arm": "radiomics", "variant": ""},
            "interval_level": study.interval_level,
            "study": study,
            "samples": table,
        }
        results = StudyResults(**dict.fromkeys(StudyResults.__dataclass_fields__) | known)
        page, cases = UndrawnPage("", ""), FinalCases.of(results)
        if path:
            lasso_path_section(page, results, cases)
        scores = fit_rad_scores(cases)
        rad_score_section(page, results, cases, scores)
        return Printed(
            "\n".join(block.get("text") or block["caption"] for block in page.blocks),
            rad_score_topics(cases, scores).get("rad_score", ""),
            *(
                {block["name"]: block[kind] for block in page.blocks if block["kind"] == kind}
                for kind in ("table", "figure")
            ),
        )

    return print_sections


def terms_of(table):
    """Raw values, filled in and coded with no help from the package."""
    numbers = table[[*SIGNATURE, "clinical_age"]].rename(columns={"clinical_age": "age"})
    habits = {f"smoker = {own}": 1.0 * (table["clinical_smoker"] == own) for own in ("now", "once")}
    return numbers.fillna(numbers.median()).assign(**habits)


def reference(table, terms, **options):
    values = terms_of(table)[terms]
    numeric = values.columns.difference(values.filter(like=" = ").columns)
    values[numeric] = (values[numeric] - values[numeric].mean()) / values[numeric].std()
    return sm.Logit(table["label"] == "ill", sm.add_constant(values)).fit(disp=0, **options)


def test_the_printed_formulas_give_statsmodels_probabilities_from_raw_values(printed):
    table = cohort()
    page = printed(table)
    rows = page.tables["rad_score"].set_index("Term")
    raw = terms_of(table).assign(**{LONG: table[LONG]})
    raw = raw.fillna(rows["A blank is"][1:].astype(float)).assign(Intercept=1)
    for name, terms in {"Rad-score": SIGNATURE, "Combined score": list(terms_of(table))}.items():
        expected = reference(table, terms).predict()
        coefficients = rows.loc[rows[name] != "–", name].astype(float)
        assert expit(raw[coefficients.index] @ coefficients).to_numpy() == pytest.approx(
            expected, abs=1e-4
        )
        formula = re.search(f"^{name} = (.*)", page.text, re.MULTILINE)[1]
        by_hand = eval(re.sub(r"× \[(.*?)\]", r"* raw['\1']", formula), {"raw": raw})
        assert expit(by_hand).to_numpy() == pytest.approx(expected, abs=1e-4)
    assert "separat" not in page.text + page.methods and "set to 0" not in page.text


def scales_of(figure):
    """Each scale's labels, with their places."""
    (axes,), scales = figure.axes, defaultdict(dict)
    names = {
        row: label.get_text().replace("\n", "")
        for row, label in zip(axes.get_yticks(), axes.get_yticklabels(), strict=True)
    }
    for label in axes.texts:
        scales[names[label.xy[1]]][label.get_text().replace("−", "-")] = label.xy[0]
    return scales


def test_a_ruler_on_the_nomogram_gives_statsmodels_probabilities(printed):
    table = cohort()
    scales, raw = scales_of(printed(table).figures["nomogram"]), terms_of(table)

    def marks(name):
        return np.array(sorted((float(label), at) for label, at in scales[name].items())).T

    places = [np.interp(raw[name], *marks(name)) for name in [*SIGNATURE, "age"]]
    places.append(table["clinical_smoker"].fillna("never").map(scales["smoker"]))
    total = np.interp(places, *marks("Points")[::-1]).sum(axis=0)
    below = np.interp(total, *marks("Total points"))
    expected = reference(table, list(raw)).fittedvalues.to_numpy()
    scores, at = marks("Combined score")
    assert np.interp(below, at, scores) == pytest.approx(expected.clip(*scores[[0, -1]]), abs=1e-4)
    chances, at = marks("Probability of “ill”")
    assert np.interp(below, at, logit(chances)) == pytest.approx(
        expected.clip(*logit(chances[[0, -1]])), abs=1e-4
    )
    assert chances[0] <= 0.01 and chances[-1] >= 0.99


@pytest.mark.parametrize("rows_a_patient", [1, 3])
def test_odds_ratios_are_statsmodels_and_clustered_where_patients_repeat(printed, rows_a_patient):
    table, repeats = cohort(180, rows_a_patient), rows_a_patient > 1
    page = printed(table, interval_level=0.9)
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": table["group"]}, "use_t": True}
    rows = page.tables["odds_ratios"].set_index("Term")
    for name, terms in {"Rad-score": SIGNATURE, "Combined score": list(terms_of(table))}.items():
        fit = reference(table, terms, **(clustered if repeats else {}))
        expected = np.exp(np.c_[fit.params, fit.conf_int(0.1)][1:])
        shown = rows.loc[terms, name].str.extract(r"(.*)\n\((.*) to (.*)\)").astype(float)
        assert shown.to_numpy().tolist() == [[float(f"{x:.3g}") for x in row] for row in expected]
    assert float(rows.loc["age", "Change"]) == pytest.approx(table["clinical_age"].std(), abs=0.05)
    assert rows.loc["smoker = now", "Change"] == "against never"
    assert "90% Wald" in page.text
    for text in (page.text, page.methods):
        assert "optimistic" in text and ("clustered by patient" in text) == repeats


def test_the_holdout_changes_nothing(printed):
    table = cohort().assign(held=np.arange(120) >= 90)
    beside = printed(table, path=True, protocols=["internal", "holdout"])
    alone, remark = printed(table[:90], path=True), ", which leaves out the hold-out"
    assert remark in beside.text and beside.text.replace(remark, "") == alone.text
    assert beside.tables["odds_ratios"].equals(alone.tables["odds_ratios"])


def test_the_page_says_which_scores_are_not_the_formulas(printed):
    table = cohort().filter(regex="^(?!clinical_)")
    forest = printed(table, classifiers=["random_forest"])
    assert "headline model, random_forest (radiomics), is another model" in forest.text
    assert "add logistic_regression" in forest.text and "nearest tested" not in forest.text
    assert not re.search("(?i)combined|categor|clinical", forest.text + forest.methods)
    nearest = r"is logistic_regression \(radiomics\) for the Rad-score\..* differs by SMOTE"
    assert re.search(nearest, printed(table).text)
    plain = printed(table, classifiers=["logistic_regression"], smote=False).text
    assert "is another model" in plain and "differs by its own ridge" in plain


def test_separation_gives_a_ridge_formula_and_no_odds_ratios(printed):
    table = cohort().filter(regex="^(?!clinical_)")
    table["label"] = np.where(table["energy"] > 5e9, "ill", "well")
    page = printed(table, ["energy"])
    assert "odds_ratios" not in page.tables and "nomogram" in page.figures
    assert "separate the classes" in page.text and "ridge" in page.methods
    assert "Odds ratios" not in page.text + page.methods
    intercept, slope = page.tables["rad_score"]["Rad-score"].astype(float)
    scaled = StandardScaler().fit_transform(table[["energy"]])
    ridge = LogisticRegression(tol=1e-8).fit(scaled, table["label"] == "ill")
    assert list(intercept + slope * table["energy"]) == pytest.approx(
        ridge.decision_function(scaled), abs=1e-3
    )


def test_a_rare_category_of_one_class_costs_only_the_combined_odds_ratios(printed):
    table = cohort()
    table.loc[(table["label"] == "ill").idxmax(), "clinical_smoker"] = "pipe"
    page = printed(table)
    assert list(page.tables["odds_ratios"]) == ["Term", "Change", "Rad-score"]
    assert "combined score's terms separate" in page.text and "Rad-score's terms" not in page.text


def test_a_column_that_repeats_another_gets_no_coefficient(printed):
    table = cohort()
    page = printed(table.assign(clinical_months=12 * table["clinical_age"], clinical_same=1.0))
    assert "follows from the earlier ones: months." in page.text
    ratios = page.tables["odds_ratios"].set_index("Term")["Combined score"]
    assert ratios["months"] == "–" and "months" not in scales_of(page.figures["nomogram"])
    assert list(ratios.drop("months")) == list(printed(table).tables["odds_ratios"].iloc[:, -1])


def test_a_category_for_each_patient_gives_a_formula_but_no_nomogram(printed):
    page = printed(cohort(60).assign(clinical_smoker=[f"habit {n}" for n in range(60)]))
    assert "With 63 terms, a nomogram would be too long" in page.text and not page.figures


def test_an_empty_signature_and_three_classes_get_a_sentence_each(printed):
    empty = printed(cohort(), [], path=True)
    assert "The signature is empty" in empty.text and list(empty.figures) == ["lasso_path"]
    three = printed(cohort().assign(label=["a", "b", "c"] * 40), path=True)
    assert "this study has 3" in three.text and "empty" not in three.text and not three.figures
    assert not (empty.tables or empty.methods or three.tables or three.methods)


def test_the_path_is_of_the_features_that_stage_1_may_choose(printed):
    table = cohort()
    table.insert(0, "twin", table["energy"])
    page = printed(table, path=True, icc=[1, 1, 1, 1, 0.2], selection={"min_icc": 0.5})
    assert (
        "3 features passed" in page.text and "Of its 3 features, this one fit keeps 2" in page.text
    )
    assert "The filter dropped 1 of them" in page.text
    assert "dropped" not in printed(cohort(), path=True).text


def test_the_path_and_its_deviance_are_scikit_learns():
    table = cohort(90, 3)
    values = StandardScaler().fit_transform(terms_of(table))
    outcome = (table["label"] == "ill").to_numpy()
    path = lasso_path(Resamples(values, outcome, table["group"].to_numpy(), 0), 0.8, 3)
    values = values[:, path.kept]
    assert (np.ptp(path.folds.reshape(-1, 3), axis=1) == 0).all()

    def lasso(rows, penalty):
        scaled = StandardScaler().fit(values[rows]).transform(values)
        model = LogisticRegression(
            C=1 / (penalty * rows.sum()), l1_ratio=1, solver="saga", tol=1e-8, max_iter=10_000
        ).fit(scaled[rows], outcome[rows])
        return model.coef_[0], model.predict_proba(scaled[~rows])[:, 1] if (~rows).any() else None

    for step in (6, path.best, len(path.penalties) - 1):
        penalty, held_out = path.penalties[step], np.empty(90)
        assert path.coefficients[step] == pytest.approx(
            lasso(path.folds >= 0, penalty)[0], abs=2e-3
        )
        for fold in range(3):
            held_out[path.folds == fold] = lasso(path.folds != fold, penalty)[1]
        assert path.deviances[step] == pytest.approx(2 * log_loss(outcome, held_out), abs=2e-3)
