"""Keys, looks, publishing and cleaning, on a table's study and without Snakemake."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import SMALL_SIGNATURE, Project, fitting, small_benchmark

from dentflow.commands.check import check_config
from dentflow.commands.clean import clean
from dentflow.common.digests import code_of, installed_versions
from dentflow.common.errors import InputError
from dentflow.common.published import PublishedFolder
from dentflow.jobs.encoding import decode, encode
from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.pipeline.load import load_config
from dentflow.splits.protocols import make_splits


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("plan"), np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(80, 6))).add_prefix("f")
    labels = np.where(table["f0"] + random.normal(size=80) > 0, "ill", "well")
    table.assign(patient_id=[f"p{n}" for n in range(80)], label=labels).to_csv(
        folder / "t.csv", index=False
    )
    study = SMALL_SIGNATURE | {
        "cohort": "c",
        "positive": "ill",
        "protocols": ["internal", "holdout"],
    }
    config = {"output": ".", "cohorts": {"c": {"table": "t.csv"}}, "studies": {"s": study}}
    project = Project(folder, config)
    project.run_here()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


def other_looks(project, study="s"):
    (report,) = (
        s.job for s in project.planned().plan.steps.values() if s.name == f"report: {study}"
    )
    return report.other_looks


def test_each_job_comes_back_from_its_description_with_the_same_key(finished):
    plan = finished.planned().plan
    for folder, step in plan.steps.items():
        assert decode(json.loads(json.dumps(encode(step.job)))).key(plan.versions) == folder.name
    assert not plan.due()


def test_a_changed_setting_is_noticed_and_a_moved_or_renamed_study_fits_nothing(project):
    assert not fitting(project.due())
    study = project.config["studies"]["s"]
    for change in ({"positive": "well"}, {"classifiers": ["svm"]}, {"smote": False}):
        project.config["studies"] = {"s": study | change}
        assert project.due()["classify_signature"] == 4
    project.config["studies"] = {"renamed": study}
    assert not fitting(project.due())


def test_a_dry_run_words_a_changed_kind_of_target(project):
    del project.config["studies"]["s"]["positive"]
    assert "`target` went from Binary to Multiclass" in project.explained()


def test_a_new_library_reruns_the_jobs_that_use_it_and_is_no_look(project):
    versions = dict(installed_versions())
    assert not fitting(project.due(versions | {"torch": "99"}))
    newer = versions | {"scikit-learn": "99"}
    assert fitting(project.due(newer)) == {"select": 4, "classify_signature": 4}
    assert f"scikit-learn went from {versions['scikit-learn']} to 99" in project.explained(newer)
    shutil.rmtree(project.output / "_jobs")
    project.run_here()
    assert project.answer("holdout_independent") == "yes"


def test_the_key_of_code_follows_its_meaning_alone(tmp_path):
    sources = [
        "def f(x):\n    return x + 1\n",
        'def f( x ):\n    """Add."""\n    return (x+1)  # one\n',
        "def f(x):\n    return x + 2\n",
    ]
    for number, source in enumerate(sources):
        (tmp_path / f"{number}.py").write_text(source)
    first, same, other = (code_of(tmp_path / f"{number}.py").digest for number in range(3))
    assert first == same != other


@pytest.mark.parametrize("disguise", ["rename", "resplit", "new cohort name"])
def test_a_used_holdout_never_looks_fresh(project, disguise):
    assert other_looks(project) == {"holdout": [], "first_headline": None}
    study, name = project.config["studies"].pop("s"), "s"
    if disguise == "resplit":
        study["resplit"] = 1
    else:
        study["selection"], name = {"bootstraps": 21}, "t"
    if disguise == "new cohort name":
        project.config["cohorts"], study["cohort"] = {"d": project.config["cohorts"]["c"]}, "d"
    project.config["studies"][name] = study
    assert other_looks(project, name)["holdout"]


def test_a_run_without_the_holdout_uses_it_up_and_a_second_headline_is_not_named_in_advance(
    project,
):
    study, methods = project.config["studies"]["s"], project.output / "s" / "paper" / "methods.txt"
    assert "named in advance" in methods.read_text()
    project.config["studies"]["s"] = study | {"protocols": ["internal"], "classifiers": ["svm"]}
    project.run_here()
    assert project.answer("named_in_advance") == "no"
    assert "in advance" not in methods.read_text() and "had been seen" in methods.read_text()
    project.config["studies"]["s"] = study
    assert not fitting(project.run_here())
    assert "named in advance" in methods.read_text()
    assert project.answer("holdout_independent") == "no"


def test_a_rerun_keeps_a_users_files_and_edits_and_leaves_nothing_stale(project):
    study = project.output / "s"
    theirs = [
        study / "paper" / "letter.docx",
        study / "model" / "note.txt",
        project.output / "logs" / "mine.log",
    ]
    for path in [*theirs, study / "paper" / "methods.txt"]:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (study / "metrics.parquet").unlink()
    project.config["studies"]["s"] |= {"protocols": ["internal"], "classifiers": ["svm"]}
    project.run_here()
    clean(load_config(project.write_config()), 1)
    assert {path.read_text() for path in [*theirs, study / "paper" / "methods.edited-1.txt"]} == {
        "mine"
    }
    assert (
        "svm" in (study / "paper" / "methods.txt").read_text()
        and (study / "metrics.parquet").exists()
    )
    assert not list(study.rglob("*holdout*")) and not list(study.rglob("logistic_regression"))


def test_a_foreign_file_in_the_way_is_refused_before_any_work(project):
    project.config["output"] = "site"
    project.output.mkdir()
    (project.output / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"(?s)did not write.*index\.html"):
        project.run_here()
    assert (project.output / "index.html").read_text() == "mine"
    assert not list(project.output.glob("_jobs/select"))


@given(
    st.lists(
        st.dictionaries(st.sampled_from(["a", "b/c", "b/d/e"]), st.binary(max_size=2)), max_size=4
    )
)
def test_a_published_folder_holds_the_last_files_and_the_users_own(tmp_path_factory, versions):
    work = tmp_path_factory.mktemp("published")
    (work / "out" / "b").mkdir(parents=True)
    (work / "out" / "b" / "mine").write_bytes(b"mine")
    for files in versions:
        sources = {name: work / str(number) for number, name in enumerate(files)}
        for name, path in sources.items():
            path.write_bytes(files[name])
        PublishedFolder(work / "out").publish(sources)
        there = (path for path in (work / "out").rglob("[!.]*") if path.is_file())
        contents = {str(path.relative_to(work / "out")): path.read_bytes() for path in there}
        assert contents == files | {"b/mine": b"mine"}


def test_a_damaged_result_is_made_again(project):
    project.run_here()
    selection = project.folder_of("select", "s: internal fold 0") / "selection.json"
    selection.write_bytes(selection.read_bytes()[:50])
    assert fitting(project.due()) == {"select": 1, "classify_signature": 1}


def test_a_leak_in_the_splits_stops_the_run_before_any_fit(project, monkeypatch):
    def leaky(samples, *arguments):
        splits, notes = make_splits(samples, *arguments)
        return pd.concat([splits, splits.query("role == 'test'")[:1].assign(role="train")]), notes

    monkeypatch.setattr("dentflow.pipeline.studies.make_splits", leaky)
    plan = project.planned().plan
    for step in plan.steps.values():
        if step.job.rule in ("select", "classify_signature"):
            assert "check_splits" in {each.job.rule for each in plan.producers(step)}
    with pytest.raises(InputError, match="is in 'test', 'train'"):
        project.run_here()


def test_only_clean_prunes_and_it_keeps_what_another_config_uses(tmp_path, tiny_weights):
    manifest = pd.read_csv(write_tooth_cohort(tmp_path, 36, shape=(64, 48)))
    manifest[:-4].to_csv(tmp_path / "fewer.csv", index=False)
    studies = {"s": small_benchmark(tiny_weights) | {"cohort": "c"}}
    first = Project(tmp_path, {"cohorts": {"c": {"manifest": "manifest.csv"}}, "studies": studies})
    first.run_here()
    second = replace(first, config_name="second.yaml")
    second.config = first.config | {"cohorts": {"c": {"manifest": "fewer.csv"}}}
    config, pixels = (
        load_config(second.write_config()),
        first.output / "cohorts" / "c" / "pixels" / "64",
    )
    check_config(config, 1)
    clean(config, 1)
    assert not first.due() and len(list(pixels.iterdir())) == len(manifest)

    damaged = next(pixels.iterdir())
    sound = damaged.read_bytes()
    damaged.write_bytes(bytes(len(sound)))
    assert not first.due() and damaged.read_bytes() == sound

    (tmp_path / first.config_name).unlink()
    assert "Removed" in clean(config, 1)
    assert len(list(pixels.iterdir())) == len(manifest) - 4
    assert not list(first.output.glob("_jobs/train/*")) and not list(first.output.rglob("*.bin"))
    assert (first.output / "s" / "report.html").exists() and (
        first.output / "assignments" / "s"
    ).is_dir()
