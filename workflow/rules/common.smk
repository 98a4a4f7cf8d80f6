"""Functions that the rules share."""

import json
import shlex
from dataclasses import asdict

from dentflow.files import content_hash, file_stamp, read_json
from dentflow.pipeline.code import code_digest, digest
from dentflow.pipeline.plan import slug

SCRIPTS = ROOT / "workflow" / "scripts"

# glibc would hand each large tensor back to the kernel, and the page faults cost a third of a pass.
KEEP_MEMORY = "MALLOC_ARENA_MAX=1 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000"
LAUNCH = f"{KEEP_MEMORY} {shlex.quote(sys.executable)} -P"
# `shell`, since `script` reruns jobs when a file is merely touched.
RUN_SCRIPT = "{LAUNCH} {SCRIPTS:q}/{rule}.py {params.context:q} {params.settings:q} {log:q} 2>&1 | tee {log:q}"


def job(script, settings=lambda wildcards: {}):
    """A rule's params. A change to its settings or its code reruns the job; the context does not."""

    def context(wildcards, input, output, threads):
        files = {
            name: list(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in [*input.items(), *output.items()]
        }
        return json.dumps({"files": files, "threads": threads, "require_gpu": CONFIG.require_gpu})

    def tracked(wildcards):
        code = code_digest(SCRIPTS / f"{script}.py")
        return json.dumps({**settings(wildcards), "code": code}, sort_keys=True)

    return {"context": context, "settings": tracked}


def study_of(wildcards):
    return CONFIG.studies[wildcards.study]


def of_cohort(path):
    return lambda wildcards: path.format(cohort=study_of(wildcards).cohort)


def planned(path):
    """A file that check_splits keeps up to date, once that has run."""

    def resolve(wildcards):
        checkpoints.check_splits.get(study=wildcards.study)
        return path.format(**wildcards)

    return resolve


def finished_bank(wildcards):
    """Snakemake hides a job's own reasons to rerun while anything before it is due, so wait."""
    return checkpoints.bank.get(study=wildcards.study, model=wildcards.model).output.bank


def folds_of(study):
    return read_json(Path(checkpoints.check_splits.get(study=study).output.plan))["folds"]


def manifest_of(wildcards):
    return str(CONFIG.cohorts[wildcards.cohort].manifest or PHANTOMS.format(**wildcards))


def image_stamps(cohort):
    """Changes when any image does, even if its new mtime is older."""
    from dentflow.cohort.manifest import read_manifest

    if cohort.manifest is None:
        return ""
    try:
        rows = read_manifest(cohort.manifest, cohort.column_names, cohort.each_row_is_a_patient).rows
    except InputError as error:
        raise WorkflowError(str(error)) from None
    return digest([file_stamp(Path(path)) for path in [cohort.manifest, *rows["image"]]])


def ingest_settings(wildcards):
    cohort = CONFIG.cohorts[wildcards.cohort]
    studies = [study for study in CONFIG.studies.values() if study.cohort == wildcards.cohort]
    return {
        "columns": cohort.column_names,
        "each_row_is_a_patient": cohort.each_row_is_a_patient,
        "pixels": PIXELS.format(**wildcards),
        "sizes": sorted({model.image_size for study in studies for model in study.models}),
        "stamps": image_stamps(cohort),
    }


def split_settings(wildcards):
    study = study_of(wildcards)
    keys = {"protocols", "folds", "validation_fraction", "holdout_fraction"}
    return {
        "positive": study.positive,
        "stored": ASSIGNMENTS.format(study=wildcards.study, resplit=study.resplit),
        "settings": study.model_dump(include=keys) | {"salt": f"{CONFIG.seed}/{study.resplit}"},
    }


def model_of(wildcards):
    return next(m for m in study_of(wildcards).models if slug(m.title) == wildcards.model)


def run_of(wildcards):
    """The names that tables use for the fit in this folder."""
    folds = folds_of(wildcards.study)[wildcards.protocol]
    return {
        "protocol": wildcards.protocol,
        "model": model_of(wildcards).title,
        "fold": next(fold for fold in folds if slug(fold) == wildcards.fold),
        "seed": int(wildcards.seed),
    }


def runs_of(name, protocols=None):
    """The wildcards of each network that a study trains."""
    study = CONFIG.studies[name]
    folds_of(name)
    for model in study.models:
        checkpoints.bank.get(study=name, model=slug(model.title))
    return [
        dict(study=name, model=slug(model.title), protocol=protocol, fold=slug(fold), seed=seed)
        for protocol, folds in folds_of(name).items()
        if protocol in (protocols or study.protocols)
        for model in study.models_for(protocol)
        for fold in folds
        for seed in study.seeds_for(protocol, CONFIG.seed)
    ]


def of_runs(path):
    return lambda wildcards: [path.format(**run) for run in runs_of(wildcards.study)]


def gallery_maps(wildcards):
    """The Grad-CAM maps of the first model, protocol and seed."""
    runs = runs_of(wildcards.study)
    first = [run for run in runs if run | {"fold": ""} == runs[0] | {"fold": ""}]
    return [MAPS.format(**run) for run in first]


def fetch_settings(wildcards):
    model = model_of(wildcards)
    return {
        "name": model.name,
        "image_size": model.image_size,
        "local": model.weights and str(model.weights),
        "hash": model.weights and model.weights.is_file() and content_hash(model.weights),
    }


def source_settings(wildcards):
    model = model_of(wildcards)
    return {
        "pixels": of_cohort(PIXELS)(wildcards),
        "unfreeze": model.training.unfreeze,
        "augmentation": asdict(model.augmentation),
    }


def bank_settings(wildcards):
    cache = BANK_CACHE.format(**wildcards)
    return source_settings(wildcards) | {"cache": cache, "most_gb": study_of(wildcards).bank_gb}


def train_settings(wildcards):
    network = asdict(model_of(wildcards).network)
    return source_settings(wildcards) | {"run": run_of(wildcards), "network": network}


def score_settings(wildcards):
    study = study_of(wildcards)
    return source_settings(wildcards) | {
        "run": run_of(wildcards),
        "looks": LOOKS.format(**wildcards),
        "binary": study.positive is not None,
        "target_sensitivity": study.target_sensitivity,
    }


def collect_settings(wildcards):
    study = study_of(wildcards)
    return {"positive": study.positive, "headline": study.models[0].title}


def evaluate_settings(wildcards):
    study = study_of(wildcards)
    return {"binary": study.positive is not None, "bootstraps": study.bootstraps, "seed": CONFIG.seed}


def report_settings(wildcards):
    return {
        "study": study_of(wildcards).model_dump(mode="json"),
        "pixels": of_cohort(PIXELS)(wildcards),
        "looks": LOOKS.format(**wildcards),
    }


def everything(wildcards):
    """Results of single folds are listed too, or Snakemake would not replace a deleted one."""
    per_run = (WEIGHTS, RUN_HISTORY, RUN_PREDICTIONS, CALIBRATION, MAPS)
    per_study = (REPORT, PREDICTIONS, HISTORY, SPLITS, *RESULT_TABLES.values())
    return [
        *(WEIGHTS.format(**run) for study in CONFIG.studies for run in runs_of(study, ["final"])),
        *(SAMPLES.format(cohort=study.cohort) for study in CONFIG.studies.values()),
        *(path.format(study=study) for study in CONFIG.studies for path in per_study),
        *(path.format(**run) for study in CONFIG.studies for run in runs_of(study) for path in per_run),
    ]


def name_reports():
    for study in CONFIG.studies:
        path = Path(REPORT.format(study=study))
        if path.exists():
            print(f"Report: {path.resolve()}", file=sys.stderr)
