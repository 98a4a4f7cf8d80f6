"""A user's folder with a config, and two ways to run it."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import yaml
from support import ROOT, TINY_MODEL, TINY_SIZE

from dentflow.pipeline import project as planning
from dentflow.pipeline.execute import load_job, run_job
from dentflow.pipeline.load import load_config
from dentflow.pipeline.reasons import explain_plan
from dentflow.pipeline.store import describe_jobs, store_plan

FITTING = ("bank", "train", "score", "embed", "extract", "select", "classify_signature")
SMALL_SIGNATURE = {
    "kind": "signature",
    "folds": 2,
    "classifiers": ["logistic_regression"],
    "selection": {"bootstraps": 20, "inner_folds": 2},
    "bootstraps": 100,
}


def small_benchmark(weights):
    return {
        "kind": "benchmark",
        "models": [{"name": TINY_MODEL, "weights": str(weights)}],
        "image_size": TINY_SIZE,
        "folds": 2,
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 2},
        "bootstraps": 100,
    }


@dataclass
class Project:
    folder: Path
    config: dict
    log: str = ""
    root: Path = ROOT
    target: str = "all"
    config_name: str = "study.yaml"
    python_path: list = field(default_factory=list)
    draws: bool = True  # the reports' figures take a third of a run, so only the first has them
    ran: set = field(default_factory=set)  # the last run's jobs, as (rule, title)

    @property
    def output(self):
        return self.folder / self.config.get("output", "results")

    def write_config(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / self.config_name
        path.write_text(yaml.safe_dump(self.config))
        return path

    def command(self, *options):
        blank = [] if self.draws else [ROOT / "tests" / "blank_figures"]
        path = ":".join(map(str, [self.root / "src", *self.python_path, *blank]))
        command = ["env", f"PYTHONPATH={path}", sys.executable, "-m", "snakemake"]
        command += [self.target, "-s", self.root / "Snakefile", "--configfile", self.write_config()]
        return command + list(
            options
            if "--profile" in options
            else ["--cores", "2", "--scheduler", "greedy", *options]
        )

    def run(self, *options, succeeds=True):
        """Run the real workflow, and return how many jobs of each rule were executed."""
        done = subprocess.run(
            self.command(*options), cwd=self.folder.parent, capture_output=True, text=True
        )
        self.log = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, self.log[-6000:]
        rules = Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.log))
        self.draws &= not rules["report"]
        started = re.findall(r"^(\w+): (.*)$", self.log, re.MULTILINE)
        self.ran = {(rule, title) for rule, title in started if rule in rules}
        return rules

    def planned(self, versions=None):
        """The whole plan, made without Snakemake."""
        project = planning.Project(load_config(self.write_config()), versions)
        project.read_cohorts(1)
        project.complete()
        return project

    def due(self, versions=None):
        return Counter(step.job.rule for step in self.planned(versions).plan.due().values())

    def explained(self, versions=None):
        plan = self.planned(versions).plan
        return "\n".join(explain_plan(plan, plan.due(), self.write_config(), 2))

    def run_here(self):
        """Like `run`, but in this process, one job after the other."""
        project = self.planned()
        project.remember()
        store_plan(project.plan, self.write_config(), {})
        due = project.plan.due()
        describe_jobs(project.plan, due)
        drawing = nullcontext() if self.draws else patch("matplotlib.figure.Figure.draw")
        with chdir(self.output), drawing:
            for folder in due:
                run_job(folder)
        self.ran = {(step.job.rule, step.job.title) for step in due.values()}
        self.draws &= not self.titles("report")
        return Counter(step.job.rule for step in due.values())

    def titles(self, rule):
        """Of the jobs of one rule in the last run."""
        return {title for each, title in self.ran if each == rule}

    def jobs(self, rule):
        steps = self.planned().plan.steps.values()
        folders = [self.output / step.folder for step in steps if step.job.rule == rule]
        return {folder: load_job(folder) for folder in folders}

    def folder_of(self, rule, title):
        (folder,) = (folder for folder, job in self.jobs(rule).items() if job.title == title)
        return folder

    def edit(self, name, change):
        change(pd.read_csv(self.folder / name)).to_csv(self.folder / name, index=False)

    def subset(self, name, images):
        """A manifest of some of the images, without their labels."""
        table, path = pd.read_csv(self.folder / name), (self.folder / name).with_name("subset.csv")
        table[table["image"].isin(images)].drop(columns="label").to_csv(path, index=False)
        return path

    def table(self, name):
        return pd.read_parquet(self.output / f"{name}.parquet")

    def answer(self, question, study="s"):
        return self.table(f"{study}/verdicts").query("question == @question")["answer"].item()

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder)
        return Project(folder, yaml.safe_load(yaml.safe_dump(self.config)), draws=self.draws)

    def use_copy_of_code(self, folder):
        """Return the copy's package, to edit."""
        for part in ("src", "workflow", "envs", "resources"):
            shutil.copytree(ROOT / part, folder / part)
        self.root = Path(shutil.copy(ROOT / "Snakefile", folder)).parent
        return folder / "src" / "dentflow"


def fitting(jobs):
    return {rule: count for rule, count in jobs.items() if rule in FITTING}
