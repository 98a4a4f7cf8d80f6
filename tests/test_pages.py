"""The pages, built from small tables and used in a browser."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from browser import assert_whole, chromium, opened
from pypdf import PdfReader
from scipy.special import expit, softmax

from dentflow.common.paths import PIXELS_FOLDER, THUMBNAIL
from dentflow.common.results import write_csv
from dentflow.evaluation.summary import Evaluation
from dentflow.images.store import PixelStore
from dentflow.report import case_browser
from dentflow.report.alarms import alarms, center_alarms, limits
from dentflow.report.canvas import canvas
from dentflow.report.case_browser import CaseList, browser_section
from dentflow.report.glossary import terms_section
from dentflow.report.index import index_page
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.study import StudyReport
from dentflow.report.study_cases import StudyCases
from dentflow.report.views.kinds import view_of
from dentflow.report.waterfall import waterfall
from dentflow.report.words import feature_in_words, probability, share
from dentflow.studies.fusion.sections import mask_alarms
from dentflow.targets.binary import Binary
from dentflow.targets.continuous import Continuous
from dentflow.targets.multiclass import Multiclass
from dentflow.targets.multilabel import Multilabel
from dentflow.targets.ordinal import Ordinal

LEAD = {"model": "m", "arm": "a", "variant": "v"}
ODD = "</script><b id='bold'>\"x\""
CLASSES = Multiclass(["caries", "Any", ODD])
COUNT = 60
NAMES = [f"{ODD}.png", *(f"s{number:02}" for number in range(1, COUNT))]


def predicted(target, skill=1.5, **columns):
    random = np.random.default_rng(0)
    if target.kind == "continuous":
        label = random.normal(40, 10, COUNT)
        estimate = label + random.normal(0, 3, COUNT)
        rows = pd.DataFrame({"label": label, "predicted": estimate})
        rows = rows.assign(predicted_low=estimate - 4, predicted_high=estimate + 4)
    elif target.kind == "multilabel":
        has = random.random((COUNT, len(target.classes))) < 0.4
        chances = expit(skill * (has - 0.5) + random.normal(size=has.shape))
        rows = pd.DataFrame(chances, columns=target.probability_columns)
        rows = rows.assign(label=target.joined(has), predicted=target.joined(chances > 0.5))
    else:
        classes = np.array(target.classes)
        truth = np.arange(COUNT) % len(classes)
        noise = random.normal(size=(COUNT, len(classes)))
        chances = softmax(skill * np.eye(len(classes))[truth] + noise, axis=1)
        rows = pd.DataFrame(chances, columns=target.probability_columns)
        rows = rows.assign(label=classes[truth], predicted=classes[chances.argmax(axis=1)])
    patients = [f"P{number // 2}" for number in range(COUNT)]
    usual = {"protocol": "internal", "fold": "0", "seed": 0, "headline": True} | LEAD
    return rows.assign(sample_id=NAMES, patient_id=patients, group=patients, **usual | columns)


def study(folder, target, rows, pictured=False, scored=False, **tables):
    samples = rows.drop_duplicates("sample_id")[["sample_id", "patient_id", "group", "label"]]
    samples = samples.assign(center="", case_number=range(7000, 7000 + COUNT), synthetic=False)
    if pictured:
        samples = samples.assign(key="image", fingerprint="")
        PixelStore(folder / PIXELS_FOLDER, THUMBNAIL).add("image", np.arange(900).reshape(30, 30))
    tables["predictions"] = rows
    if scored:
        tables = Evaluation(target, 40).tables(rows) | tables
    tables.setdefault("metrics", rows[list(LEAD)])
    paths = {name: folder / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name])
    settings = SimpleNamespace(title="A study", protocols=list(rows["protocol"].unique()))
    return StudyResults(
        paths, target, "internal", LEAD, 0.95, "s", settings, None, samples, {}, [], {}, {}, folder
    )


def shap_rows(pushes, sample="s01"):
    rows = pd.DataFrame({"feature": list(pushes), "shap": list(pushes.values())})
    return rows.assign(
        sample_id=sample, model="m", value=1.0, base=0.5, unit="log-odds", **{"class": "caries"}
    )


def written(page, folder):
    terms_section(page)
    page.write(folder / "page.html")
    return folder / "page.html"


def listed(page):
    return page.evaluate("""() => {
        const size = document.getElementById("case-size");
        size.value = "100";
        size.dispatchEvent(new Event("input"));
        return [...document.querySelectorAll("#case-list tbody button")].map(b => b.textContent);
    }""")


@pytest.fixture(scope="module")
def tab():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A page and its cross-validated rows. Half of them have maps, and all are tested twice."""
    folder, rows = tmp_path_factory.mktemp("report"), predicted(CLASSES)
    both = pd.concat([rows, predicted(CLASSES, 0, protocol="holdout")], ignore_index=True)
    shap = shap_rows({"embedding_878": 1.0, "clinical_age": -0.5})
    results = study(folder, CLASSES, both, pictured=True, scored=True, shap=shap)
    maps = dict.fromkeys(NAMES[: COUNT // 2], np.random.default_rng(0).random((3, 7, 7)))
    page, view = Page("s", ""), view_of(results)
    page.terms += view.terms
    view.sections(page)
    StudyCases(results, maps, "the network").section(page)
    return written(page, folder), rows


def test_each_cell_of_the_confusion_matrix_lists_just_its_cases(tab, report):
    path, rows = report
    with opened(tab, path) as page:
        assert len(listed(page)) == COUNT and not page.locator("#bold").count()
        page.fill("#case-search", "left over from before")
        cells = page.locator("td.shaded")
        for number, (label, call) in enumerate(pd.MultiIndex.from_product([CLASSES.classes] * 2)):
            expected = rows[(rows["label"] == label) & (rows["predicted"] == call)]
            assert f"({len(expected)})" in cells.nth(number).inner_text()
            cells.nth(number).locator("a").dispatch_event("click")
            assert sorted(listed(page)) == sorted(expected["sample_id"])


def test_a_case_opens_with_its_explanation_beside_its_image_or_says_that_it_has_none(tab, report):
    path, rows = report
    with opened(tab, path) as page:

        def open_case(sought):
            page.keyboard.press("Escape")
            page.fill("#case-search", sought)
            page.locator("#case-list tbody button").first.press("Enter")
            return page.inner_text("dialog")

        text = open_case("7001")  # its number in the paper's figures
        assert f"Where the network found support for “{rows['predicted'][1]}”" in text
        assert "s01" in text and "age (clinical) = 1" in text and "embedding" not in text
        assert "No map" not in text and page.locator("dialog .scale").is_visible()
        image, heat = (each.bounding_box() for each in page.locator("dialog img").all())
        assert image["y"] == heat["y"] and image["width"] > 400
        text = open_case("P29")
        assert "No map was made" in text and page.locator("dialog img").count() == 1
        page.keyboard.press("ArrowRight")
        assert "2 of 2" in page.inner_text("dialog")
        page.keyboard.press("Escape")
        page.select_option("[name=Test]", "Hold-out")
        text = open_case("s01")  # whose explanation is another model's
        assert "only for the test" in text and "SHAP" not in text and "support" not in text


@pytest.mark.parametrize(
    ("target", "outcome", "expected"),
    [
        (Binary(["sound", "caries"]), "Wrong", lambda rows: rows["label"] != rows["predicted"]),
        (
            Ordinal(["1", "2", "3"]),
            "Two or more grades off",
            lambda rows: (rows["label"] + rows["predicted"]).isin(["13", "31"]),
        ),
        (Continuous(), "Wrong", lambda rows: (rows["label"] - rows["predicted"]).abs() > 4),
        (
            Multilabel(["a", "b"]),
            "Missed: b",
            lambda rows: rows["label"].str.contains("b") & (rows["p_b"] < 0.5),
        ),
    ],
)
def test_every_target_is_filtered_by_its_own_errors(tab, tmp_path, target, outcome, expected):
    rows, built = predicted(target), Page("s", "")
    StudyCases(study(tmp_path, target, rows), {}, "").section(built)
    with opened(tab, written(built, tmp_path)) as page:
        page.select_option("[name=Outcome]", outcome)
        wanted = rows.loc[expected(rows), "sample_id"]
        assert 0 < len(wanted) < COUNT and sorted(listed(page)) == sorted(wanted)
        page.locator("#case-list tbody button").first.dispatch_event("click")
        assert "no picture and no explanation" in page.inner_text("dialog")
        assert "opens quickly" not in page.inner_text("body")


def test_new_cases_need_no_label_and_no_call(tab, tmp_path):
    rows = predicted(CLASSES).drop(columns="label")
    rows.loc[5, ["predicted", *CLASSES.score_columns]] = ["", np.nan, np.nan, np.nan]
    warnings, built = pd.Series("", rows.index).mask(rows.index == 9, "Blank."), Page("s", "")
    browser_section(built, CaseList(rows, CLASSES, warnings=warnings), {}, "")
    with opened(tab, written(built, tmp_path)) as page:
        assert listed(page)[0] == "s09" and "Wrong" not in page.inner_text("body")
        page.select_option("[name=Prediction]", "No call")
        assert listed(page) == ["s05"] and "%" not in page.inner_text("#case-list")


@pytest.mark.parametrize("limit", [("MOST_DETAILED", 5), ("MOST_PICTURE_BYTES", 15_000), None])
def test_where_not_all_pictures_fit_the_wrong_cases_get_them(tmp_path, monkeypatch, limit):
    if limit:
        monkeypatch.setattr(case_browser, *limit)
    rows, page = predicted(CLASSES), Page("s", "")
    StudyCases(study(tmp_path, CLASSES, rows, pictured=True), {}, "").section(page)
    _, text, block = page.blocks
    pictured = rows.iloc[list(block["details"])]
    assert block["data"]["columns"][0]["texts"] == NAMES and len(pictured)
    assert (pictured["label"] != pictured["predicted"]).all() == bool(limit)
    assert (f"only {len(pictured)} of the 60 rows, the wrong" in text["text"]) == bool(limit)


def test_an_external_case_does_not_get_the_picture_of_its_namesake(tmp_path):
    outside = predicted(CLASSES, protocol="external", fold="clinic")
    rows, page = pd.concat([predicted(CLASSES), outside]), Page("s", "")
    StudyCases(study(tmp_path, CLASSES, rows, pictured=True), {}, "").section(page)
    _, text, block = page.blocks
    assert sorted(block["details"]) == list(range(COUNT)) and "quickly" not in text["text"]
    assert len(block["data"]["columns"][0]["codes"]) == 2 * COUNT


def test_on_a_phone_terms_answer_a_tap_and_figures_can_be_read(tab, report):
    with opened(tab, report[0], width=375) as page:
        page.locator("th .term", has_text="PR-AUC").first.tap()
        box = page.locator("#definition").bounding_box()
        assert "all levels of recall" in page.inner_text("#definition")
        assert box["x"] >= 0 and box["x"] + box["width"] <= 375
        page.keyboard.press("Escape")
        assert not page.locator("#definition").is_visible()
        page.locator("th .term", has_text="Precision").first.press("Enter")
        assert "cases called a class" in page.inner_text("#definition")
        assert "Grad-CAM" not in page.inner_text(".terms")  # which this page does not use

        figure = page.locator(".drawing img")
        assert figure.bounding_box()["width"] / 9.2 * 9 / 72 > 11  # pixels of 9-point letters
        assert_whole(page)
        page.locator(".fit").tap()
        assert figure.bounding_box()["width"] < 375


def test_print_keeps_every_column_of_a_wide_and_folded_table(tab, tmp_path):
    cells = {f"Specificity{n}": [f"0.9{n:02}\n(0.8{n:02} to 0.9{n:02})"] for n in range(16)}
    built = Page("s", "")
    built.table("wide", pd.DataFrame({"Model": ["efficientnet_b0.ra_in1k"]} | cells), "All", True)
    with opened(tab, written(built, tmp_path), width=680) as page:  # A4 less its margins
        page.pdf(path=tmp_path / "page.pdf", format="A4")
        page.emulate_media(media="print")
        page.evaluate("document.querySelector('details').open = true")
        assert page.locator("table").bounding_box()["width"] <= 680
    assert "(0.815 to 0.915)" in PdfReader(tmp_path / "page.pdf").pages[0].extract_text()


def test_the_policy_runs_no_script_but_our_own(tab, report):
    path = report[0].with_name("altered.html")
    path.write_text(report[0].read_text() + "<script>document.title = 'ran'</script>")
    tab.goto(path.as_uri())
    assert tab.title() != "ran" and tab.inner_text("#case-count")


def test_tables_and_figures_link_to_their_files_only_where_there_are_some(tmp_path):
    for paper, expected in (
        (None, []),
        ("paper", ["tables/t.csv", "figures/f.png", "figures/f.pdf"]),
    ):
        page = Page("s", "", paper=paper)
        page.table("t", pd.DataFrame({"a": [1]}), "A table")
        page.figure("f", canvas(1, 1)[0], "A figure")
        assert re.findall(r'href="\w+/(.*?)"', written(page, tmp_path).read_text()) == expected


def test_csv_files_tell_excel_that_they_are_utf_8(tmp_path):
    write_csv(pd.DataFrame({"é": ["−1"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(tmp_path / "t.csv").to_dict("list") == {"é": ["−1"]}


def test_no_probability_reads_as_certain_and_no_share_as_whole_unless_it_is():
    values = [0, 0.004, 0.42, 0.996, 1]
    assert list(map(probability, values)) == ["<1%", "<1%", "42%", ">99%", ">99%"]
    assert list(map(share, values)) == ["0%", "<1%", "42%", ">99%", "100%"]


def test_a_waterfall_joins_the_learned_features_and_still_adds_up():
    pushes = {"embedding_878": 1.0, "b: embedding_3": 0.5} | {f"f{n}": -n / 8 for n in range(10)}
    steps = {step["name"]: step["step"] for step in waterfall(shap_rows(pushes))["steps"]}
    assert next(iter(steps.items())) == ("2 learned image features, together", 1.5)
    assert sum(steps.values()) == sum(pushes.values()) and "2 other features" in steps
    assert feature_in_words("b: embedding_3") == "b: learned image feature 3"
    assert feature_in_words("original_glcm_Contrast") == "original_glcm_Contrast"


@pytest.mark.parametrize(("push", "raised"), [(-2.0, True), (0.5, False)])
def test_the_masks_flag_is_an_alarm_only_as_the_top_feature(tmp_path, push, raised):
    shap = shap_rows({"b: mask_unreliable": push, "embedding_1": 1.0})
    results = study(tmp_path, CLASSES, predicted(CLASSES), shap=shap)
    assert bool(mask_alarms(results, "m")) == raised


@pytest.mark.parametrize(
    ("inside", "outside", "answer", "drops"),
    [(4, 0, "Yes.", True), (4, 4, "Yes.", False), (0, -1, "These data cannot tell.", False)],
)
def test_the_index_gives_the_answer_and_a_large_drop_across_centres(
    tmp_path, inside, outside, answer, drops
):
    target, centres = Binary(["sound", "caries"]), np.repeat(["A", "B"], COUNT // 2)
    across = predicted(target, outside, protocol="cross_center", fold=centres)
    rows = pd.concat([predicted(target, inside), across], ignore_index=True)
    results = study(tmp_path, target, rows, scored=True, shortcuts=pd.DataFrame({"metric": []}))
    index_page([json.loads(json.dumps(StudyReport(results).summary()))]).write(tmp_path / "i.html")
    text = (tmp_path / "i.html").read_text()
    assert "tell “caries” from “sound”" in text and f'"lead">{answer} On 60 cases' in text
    assert ('"alarm">The AUC went from' in text) == drops
    assert ("No alarm was raised" in text) == ('class="alarm"' not in text)
    assert "same collection" not in text and "its own patient" not in text


@pytest.mark.parametrize("answer", ["yes", "unclear"])
def test_only_a_clear_loss_on_an_external_cohort_is_an_alarm(tmp_path, answer):
    verdicts = pd.DataFrame([{"question": "external_gap", "answer": answer, "sentence": "Worse."}])
    cues = pd.DataFrame({"metric": []})
    results = study(tmp_path, CLASSES, predicted(CLASSES), verdicts=verdicts, shortcuts=cues)
    assert ("Worse." in alarms(results)) == (answer == "yes")


def test_a_confirmed_loss_at_a_centre_is_an_alarm_and_an_untested_clinic_a_limit(tmp_path):
    gaps = {"answer": ["yes", "unclear"], "estimate": [0.1, 0.2], "sentence": ["At A.", "At B."]}
    verdicts = pd.DataFrame(gaps).assign(question="centre_gap")
    rows = predicted(CLASSES).assign(patient_id=NAMES)
    results = study(tmp_path, CLASSES, rows, verdicts=verdicts)
    assert center_alarms(results) == ["At A."]
    assert re.search("same collection.*its own patient", " ".join(limits(results)))
