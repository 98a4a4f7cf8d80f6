"""The three checkpoints, and the targets that follow from them.

`ingest`, `check_splits` and `bank` rewrite a shard's or a fold's small file only if it changes, and
only then do that shard's or fold's jobs run again. For this, a job must not enter the DAG before
the checkpoints ahead of it are done: while a job before it is due, Snakemake hides a job's own
reasons to rerun, and it does not look again at one that meets a second checkpoint. So every
function here waits for the checkpoints in order, and `all` names later jobs through them alone.
A study's fits all enter at once: a cluster job whose group grew later would be submitted twice.
"""

from functools import partial

from dentflow.common.files import read_json
from dentflow.pipeline.runs import network_runs, scored_runs


def study_of(wildcards):
    return CONFIG.studies[wildcards.study]


def wait_for(checkpoint, **wildcards):
    # A cluster job's own Snakemake starts after them, and knows only its own rule.
    if not workflow.remote_exec:
        getattr(checkpoints, checkpoint).get(**wildcards)


def ingested(cohort):
    wait_for("ingest", cohort=cohort)
    return read_json(Path(INGESTED.format(cohort=cohort)))


def plan_of(name):
    wait_for("ingest", cohort=CONFIG.studies[name].cohort)
    wait_for("check_splits", study=name)
    return read_json(Path(PLAN.format(study=name)))


def models_of(name):
    return [model.title for model in getattr(CONFIG.studies[name], "models", [])]


def runs_of(name, listing=scored_runs, protocols=None):
    """The wildcards of a study's fits, by default in the protocols that it reports."""
    study, folds = CONFIG.studies[name], plan_of(name)["folds"]
    for title in models_of(name):
        wait_for("bank", study=name, model=slug(title))
    folds = {p: own for p, own in folds.items() if p in (protocols or study.protocols)}
    return [
        dict(study=name, protocol=run.protocol, model=slug(run.model), fold=slug(run.fold), seed=run.seed)
        for run in listing(study, folds, CONFIG.seed)
    ]


def every_run(name, listing=scored_runs):
    return runs_of(name, listing, list(plan_of(name)["folds"]))


def lead_runs(name):
    """The fits behind the headline: the first protocol, model and seed."""
    runs = runs_of(name)
    return [run for run in runs if run | {"fold": ""} == runs[0] | {"fold": ""}]


def run_of(wildcards, title):
    """The names that tables use for the fit in this folder."""
    folds = plan_of(wildcards.study)["folds"][wildcards.protocol]
    return {
        "protocol": wildcards.protocol,
        "model": title,
        "fold": next(fold for fold in folds if slug(fold) == wildcards.fold),
        "seed": int(wildcards.get("seed", CONFIG.seed)),
    }


def of_cohort(path):
    def resolve(wildcards):
        cohort = study_of(wildcards).cohort
        wait_for("ingest", cohort=cohort)
        return path.format(cohort=cohort)

    return resolve


def planned(path):
    def resolve(wildcards):
        plan_of(wildcards.study)
        return path.format(**wildcards)

    return resolve


def finished_bank(wildcards):
    plan_of(wildcards.study)
    wait_for("bank", study=wildcards.study, model=wildcards.model)
    return BANK.format(**wildcards)


def known_sizes(cohort):
    """For resources, which cannot wait. Snakemake asks again once the cohort has been read."""
    path = Path(INGESTED.format(cohort=cohort))
    return read_json(path) if path.exists() else {"samples": 0, "shards": {}}


def thousands_of_cases(wildcards):
    return known_sizes(study_of(wildcards).cohort)["samples"] / 1000


def split_targets(name, _):
    study = CONFIG.studies[name]
    ingested(study.cohort)
    own = [path.format(study=name) for path in (PLAN, SPLITS, OTHER_SPLITS, SPLIT_NOTES)]
    return own + feature_tables(study)


def bank_targets(name, title, _):
    plan_of(name)
    return [path.format(study=name, model=slug(title)) for path in (BANK, PRETRAINED)]


def result_targets(name, _):
    """Results of single folds are listed too, or Snakemake would not replace a deleted one."""
    study = CONFIG.studies[name]
    per_run = list(CLASSIFIER_FILES.values()) + [SELECTED] * (study.kind == "signature")
    if study.kind == "benchmark":
        per_run = [CALLED, SAVED, SCORED]
    per_network = [WEIGHTS, EPOCHS] + [EMBEDDED, MASKED] * (study.kind == "fusion")
    return [
        *(path.format(**run) for run in every_run(name, network_runs) for path in per_network),
        *(path.format(**run) for run in every_run(name) for path in per_run),
        *(path.format(study=name) for path in (REPORT, PAPER, MODEL, PROVENANCE)),
        *result_tables(name),
    ]


def index_target(_):
    for name in CONFIG.studies:
        runs_of(name)
    return INDEX


def targets():
    found = [index_target]
    for name, study in CONFIG.studies.items():
        found += [path.format(cohort=study.cohort) for path in (SAMPLES, DUPLICATES, INGESTED)]
        found += [partial(stage, name) for stage in (split_targets, result_targets)]
        found += [partial(bank_targets, name, title) for title in models_of(name)]
    return found
