"""The paper's text says what ran, and nothing else."""

import re
import zipfile
from contextlib import chdir
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from docx import Document
from project import SMALL_SIGNATURE, Project
from safetensors.numpy import save_file
from support import ROOT

from dentflow.arms.stack import Stack
from dentflow.common.results import write_table
from dentflow.config.networks import Model
from dentflow.pipeline.provenance import has_batch_norm
from dentflow.report.checklists import Checklist
from dentflow.report.cohort import cohort_section
from dentflow.report.flow import flow_figure
from dentflow.report.manuscript import MOST_ROWS
from dentflow.report.methods import statistics_topics
from dentflow.report.network_methods import network_topics
from dentflow.report.page import Page
from dentflow.report.paper import write_paper
from dentflow.report.performance import scores_section
from dentflow.report.references import Citations, library
from dentflow.report.results import StudyResults
from dentflow.report.results_text import results_paragraphs
from dentflow.report.study import StudyReport
from dentflow.studies.auto.methods import auto_topics
from dentflow.targets.multiclass import Multiclass

CHECKLISTS = {"claim": 44, "clear": 58, "tripod-ai": 27, "metrics": 30}


def short_page(report):
    """A whole one takes several times as long as the fits."""
    page = Page("", "")
    cohort_section(page, report.results)
    scores_section(page, report.results)
    return page


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    random, sick = np.random.default_rng(0), np.arange(60) % 3 == 0
    table = pd.DataFrame(random.normal(size=(60, 3)), columns=["strong", "noise", "other"])
    table["strong"] += 3 * sick
    table["label"] = np.where(sick, "<sick> & sore", "well")
    table["patient_id"] = [f"SECRET{number}" for number in range(60)]
    study = SMALL_SIGNATURE | {"cohort": "c", "positive": "<sick> & sore"}
    config = {"cohorts": {"c": {"table": "t.csv"}}, "studies": {"s": study}}
    project = Project(tmp_path_factory.mktemp("paper"), config)
    table.to_csv(project.folder / "t.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StudyReport, "page", short_page)
        project.run_here()
    return project


@pytest.fixture(scope="module")
def results(project):
    (job,) = project.jobs("report").values()
    with chdir(project.output):
        results = StudyResults.of(job)
    tables = {name: project.output / path for name, path in results.tables.items()}
    return replace(results, tables=tables)


@pytest.fixture
def altered(results, tmp_path):
    """The same run, as if some tables and settings had been otherwise."""

    def alter(settings=None, **changes):
        tables = dict(results.tables)
        for name, change in changes.items():
            tables[name] = tmp_path / f"{name}.parquet"
            write_table(change(results.table(name)), tables[name])
        study = results.study.model_copy(update=settings)
        return study.report(replace(results, tables=tables, study=study))

    return alter


def network_text(phases, kept, batch_norm=True, **settings):
    """Of two fits with these phases after epoch 0, each with the epoch that it kept."""
    history = pd.DataFrame(
        {"model": "net", "protocol": "internal", "fold": fold, "seed": 0, "precision": "float32"}
        | {"epoch": epoch, "phase": phase, "kept": epoch == best}
        for fold, best in enumerate(kept)
        for epoch, phase in enumerate(["start", *phases])
    )
    results = SimpleNamespace(
        study=SimpleNamespace(models=[Model(name="net", **settings)], picks_headline_by_center=0),
        target=Multiclass(["a", "b"]),
        table={"history": history}.get,
        provenance={"batch_norm": ["s/networks/net/pretrained.safetensors"] * batch_norm},
    )
    return " ".join(network_topics(results).values())


def test_networks_are_described_by_the_epochs_that_ran_and_were_kept():
    phases = ["head", "finetune", "finetune"]
    tuned, started, headed = (network_text(phases, kept) for kept in ([0, 3], [0, 0], [0, 1]))
    assert "epoch 3 (a fine-tuned network) in 1 of 2 fits" in tuned and "no result" not in tuned
    assert "last block for 2 epochs" in tuned and "15" not in tuned and "stopping" in tuned
    assert "in both fits" in started and "no result comes from the training after" in started
    assert "to no gain" in started and "to no gain" not in tuned
    assert not re.search("(?i)fine-tun|averaged|BatchNorm", started)
    assert "no result comes from a fine-tuned network" in headed
    assert "stopping" not in network_text(phases, [0, 3], training={"finetune_epochs": 2})


def test_a_phase_or_a_view_that_never_was_is_not_described():
    untrained = network_text([], [0, 0], augmentation={"views": 0})
    assert not re.search("(?i)AdamW|fine-tun|BatchNorm|epochs|rotation|seed", untrained)
    headed = network_text(["head"], [1, 1], augmentation={"rotation": 0})
    assert "head alone for 1 epoch " in headed and "zoom" in headed
    assert not re.search("(?i)fine-tun|last block|BatchNorm|rotation|mirror", headed)
    assert "head alone" not in network_text(["finetune"], [1, 1])


def test_batch_norm_is_said_only_of_networks_that_have_it(tiny_pretrained, tmp_path):
    save_file({"blocks.0.norm1.weight": np.ones(2)}, tmp_path / "transformer.safetensors")
    assert has_batch_norm(tiny_pretrained)
    assert not has_batch_norm(tmp_path / "transformer.safetensors")
    assert "BatchNorm" in network_text(["finetune"], [1, 1])
    assert "BatchNorm" not in network_text(["finetune"], [1, 1], batch_norm=False)


def test_calls_that_are_not_the_most_probable_class_are_counted():
    target = Multiclass(["a", "b", "c"])
    rows = pd.DataFrame({"p_a": [0.6, 0.5, 0.4, 0.1], "p_b": [0.3, 0.4, 0.4, 0.1], "p_c": 0.2})
    (some,) = target.method_topics(rows.assign(predicted=list("abbc")), None).values()
    (none,) = target.method_topics(rows.assign(predicted=list("aabc")), None).values()
    assert "1 of the headline's 4 calls (25%)" in some and "were not" not in none


def test_smote_is_described_only_where_it_added_cases(altered, results):
    assert "SMOTE evened the training classes in both fits" in altered().methods_text
    off = altered({"smote": False}, tuning=lambda rows: rows.assign(variant="plain"))
    assert not re.search("SMOTE evened|imbalanced", off.methods_text)
    one_empty = altered(tuning=lambda rows: rows.assign(inputs=[0, 1]))
    assert "SMOTE evened the training classes in 1 of 2 fits" in one_empty.methods_text
    labels = results.samples.set_index("sample_id")["label"]
    even = altered(splits=lambda s: s.groupby(["fold", "role", s["sample_id"].map(labels)]).head(5))
    assert "SMOTE evened" not in even.methods_text


def test_an_empty_selection_is_followed_by_no_stepwise_regression_or_classifier(altered):
    steps = "stepwise", "SMOTE", "logistic regression", "SHAP", "calibrated"
    empty = altered(
        selection=lambda rows: rows.assign(lasso_frequency=0.5, selected=False),
        tuning=lambda rows: rows.assign(inputs=0),
    )
    usual, empty = altered().methods_text, empty.methods_text
    assert all(step in usual for step in steps) and not any(step in empty for step in steps)


def test_tuning_blanks_and_libraries_are_named_only_where_they_were_used(altered):
    usual = altered().methods_text
    assert "scikit-learn" in usual and "imbalanced-learn" in usual
    unused = "best AUC|median|XGBoost|Torch|SimpleITK|PyRadiomics|pydicom|Holm|validation patients"
    assert not re.search(unused, usual)
    other = altered(
        {"grids": {"logistic_regression": {"C": [1, 10]}}},
        features=lambda rows: rows.assign(noise=rows["noise"].mask(rows.index < 2)),
    )
    assert "best AUC" in other.methods_text
    assert "in 1 column, for 2 cases. A blank took the training cases' median." in (
        other.methods_text
    )


def test_auto_says_when_a_part_got_no_weight_and_describes_no_image_that_it_lacks(altered):
    def text(weights):
        parts = ["radiomics", "clinical"]
        run = altered(tuning=lambda rows: rows.assign(part=parts, weight=weights)).results
        return " ".join(auto_topics(run, [Stack(parts=parts)], parts).values())

    assert "No fold gave any weight to the clinical columns" in text([1.0, 0.0])
    assert not re.search("No fold|network|Heat|mask", text([0.9, 0.1]))


def test_copies_and_training_variance_are_mentioned_only_where_they_counted(altered):
    usual = altered().methods_text
    assert "found none" in usual and "counted as one" not in usual and "multiplied" in usual
    copied = altered(duplicates=lambda rows: pd.DataFrame({"sample_id": ["a"]}))
    assert "found 1 pair" in copied.methods_text
    held = altered(predictions=lambda rows: rows.assign(protocol="holdout", fold="holdout"))
    run = replace(held.results, protocol="holdout")
    assert not re.search("multiplied|pooled", " ".join(statistics_topics(run).values()))


def test_results_quote_the_verdicts_of_any_protocol_but_no_alarm_that_was_not_raised(altered):
    more = pd.DataFrame(
        [
            ("beats_chance", "external", "no", "", "It failed elsewhere."),
            ("below_chance", "external", "yes", "", "Labels may be swapped."),
            ("beats_reader", "internal", "unclear", "readers", "A dentist did as well."),
            ("beats_tta", "internal", "yes", "tta", "One of many."),
            ("beats_tta", "internal", "unclear", "tta", "Another of many."),
        ],
        columns=["question", "protocol", "answer", "family", "sentence"],
    )
    report = altered(verdicts=lambda rows: pd.concat([rows, more]))
    paragraphs, said = results_paragraphs(report), report.results.said
    assert paragraphs["external"] == "It failed elsewhere. Labels may be swapped."
    internal = paragraphs["internal"]
    for question in ("beats_chance", "beats_plain", "beats_reader"):
        assert internal.count(*said(question, protocol="internal")) == 1
    assert said("below_chance", protocol="internal")[0] not in internal
    assert "Of 2 further comparisons, 1 had" in internal and "of many" not in internal


def test_the_flow_shows_an_external_cohort_only_where_there_is_one(altered):
    def boxes(report):
        return " ".join(t.get_text() for t in flow_figure(report.results).axes[0].texts).split()

    def with_external(rows):
        return pd.concat([rows, rows.head(7).assign(protocol="external", fold="far")])

    assert "“far”: 7 cases" in " ".join(boxes(altered(predictions=with_external)))
    assert not {"External", "Hold-out:", "Left"} & set(boxes(altered()))


def test_the_manuscript_has_every_table_and_figure_and_cites_what_it_lists(project):
    paper = project.output / "s" / "paper"
    document, captions = Document(paper / "manuscript.docx"), pd.read_csv(paper / "captions.csv")
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    kinds = captions["label"].str.split().str[0].value_counts()
    assert (len(document.tables), len(document.inline_shapes)) == (kinds["Table"], kinds["Figure"])
    assert all(text.count(f"\n{label}. ") == 1 for label in captions["label"])
    assert (paper / "results.txt").read_text().strip() in text and "Synthetic data" not in text

    cells = [{c.text.replace("\n", " ") for c in table._cells} for table in document.tables]
    scores = pd.read_csv(paper / "tables" / "scores.csv", dtype=str).fillna("")
    assert {*scores.columns, *scores.to_numpy().ravel()} in cells

    body, _, references = text.partition("\nReferences\n")
    numbers = re.findall(r"\[(\d+)\]", body)
    assert numbers == re.findall(r"\[(\d+)\]", references) and numbers[:3] == ["1", "2", "3"]
    bibtex = (paper / "references.bib").read_text()
    assert bibtex.count("\n}\n") == len(numbers) and "SMOTE" in bibtex and "Grad-CAM" not in bibtex


def test_a_manuscript_names_no_patient_labels_phantoms_and_cuts_long_tables(results, tmp_path):
    phantoms = replace(results, samples=results.samples.assign(synthetic=True))
    page, table = Page("", ""), results.samples[["patient_id", "label"]].assign(odd="bell\a")
    page.text("SECRET in a note")
    page.table("suspects", table, "Doubtful labels", private=["patient_id"])
    write_paper(page, results.study.report(phantoms), [], tmp_path)
    with zipfile.ZipFile(tmp_path / "manuscript.docx") as archive:
        assert not any(b"SECRET" in archive.read(name) for name in archive.namelist())
    document = Document(tmp_path / "manuscript.docx")
    (shown,) = document.tables
    assert len(shown.rows) == MOST_ROWS + 1 and "<sick> & sore" in {c.text for c in shown._cells}
    assert "of 60 rows" in document.paragraphs[-2].text
    assert document.sections[0].header.paragraphs[0].text == "Synthetic data"
    assert (tmp_path / "results.txt").read_text().startswith("Synthetic")


def test_a_work_is_cited_once_and_not_for_a_name_that_only_resembles_it():
    cite = Citations()
    assert cite("XGBoost on resnet50.tv_in1k.") == "XGBoost [1] on resnet50.tv_in1k [2]."
    others = "XGBoost, test_resnet, seresnet50 and convnextv2_tiny"
    assert cite(others) == others
    assert cite.cited[1].in_words.startswith("He K, Zhang X, Ren S, Sun J. Deep Residual")
    entries = (ROOT / "src/dentflow/report/references.bib").read_text().count("\n@")
    assert len({reference.in_words for reference in library()}) == entries


@pytest.mark.parametrize(("name", "count"), CHECKLISTS.items())
def test_a_checklist_has_each_official_number_and_claims_nothing_without_evidence(name, count):
    rows = Checklist.read(ROOT / "resources" / f"{name}.yaml").filled({})
    assert list(rows["item"]) == list(range(1, count + 1))
    assert set(rows["status"]) == {"for the author"}


def test_checklists_point_into_the_manuscript(project):
    paper = project.output / "s" / "paper"
    rows = pd.read_csv(paper / "checklist-clear.csv", index_col="item")
    assert "SMOTE" in rows.loc[30, "evidence"] and "[Methods, Models]" in rows.loc[30, "evidence"]
    assert rows.loc[45, "evidence"] == "See Figure 1 (figures/flow.pdf)."
    # A table of features has no extraction, and this run tested no outlines.
    assert set(rows.loc[[23, 31], "status"]) == {"for the author"}
