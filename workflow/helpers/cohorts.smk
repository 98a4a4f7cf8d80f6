"""Inputs and settings of the rules that read, measure and split a cohort."""

from functools import cache

from dentflow.common.files import file_stamp
from dentflow.images.formats import parts_of
from dentflow.common.digests import digest


def source_of(wildcards):
    source = CONFIG.cohorts[wildcards.cohort].source
    if source and not source.is_file():
        raise WorkflowError(f"cohort {wildcards.cohort!r}: {source} does not exist")
    return str(source or PHANTOMS.format(**wildcards))


@cache
def files_of(name):
    """The user's files behind a cohort."""
    from dentflow.cohort.manifest import listed_files, read_manifest

    cohort = CONFIG.cohorts[name]
    files = [path for path in (cohort.source, cohort.radiomics.parameters) if path]
    try:
        if cohort.manifest:
            files += listed_files(read_manifest(cohort.manifest, cohort.layout).rows)
    except InputError:
        pass  # the job will say so, without Snakemake's traceback
    return [part for path in files for part in parts_of(path)]


def cohort_gigabytes(wildcards):
    return sum(path.stat().st_size for path in files_of(wildcards.cohort) if path.exists()) / 1e9


def thousands_of_phantoms(wildcards):
    return CONFIG.cohorts[wildcards.cohort].phantoms.patients / 1000


def cohort_settings(wildcards):
    return {"cohort": CONFIG.cohorts[wildcards.cohort].model_dump(mode="json")}


def ingest_settings(wildcards):
    sizes, measured = CONFIG.needs_of(wildcards.cohort)
    # These change when any file does, even if its new mtime is older.
    stamps = digest([file_stamp(path) for path in files_of(wildcards.cohort)])
    return cohort_settings(wildcards) | {"sizes": sizes, "measured": measured, "stamps": stamps}


def shard_listing(wildcards):
    ingested(wildcards.cohort)
    return SHARD.format(**wildcards)


def shard_features(wildcards):
    shards = ingested(wildcards.cohort)["shards"]
    return [SHARD_FEATURES.format(**wildcards, shard=shard) for shard in shards]


def largest_scan_megavoxels(wildcards):
    return known_sizes(wildcards.cohort)["shards"].get(wildcards.shard, 0) / 1e6


def extract_settings(wildcards):
    return {"perturbed": wildcards.measured == "perturbed"}


def feature_tables(study):
    if study.kind != "signature":
        return []
    paths = [FEATURES, PERTURBED] if study.selection.min_icc else [FEATURES]
    return [path.format(cohort=study.cohort) for path in paths]


def features_of(wildcards):
    ingested(study_of(wildcards).cohort)
    return feature_tables(study_of(wildcards))


def split_settings(wildcards):
    study = study_of(wildcards)
    return {
        "positive": study.positive,
        "stored": ASSIGNMENTS.format(study=wildcards.study, resplit=study.resplit),
        "settings": study.split_settings(CONFIG.seed),
    }


def positive_setting(wildcards):
    return {"positive": study_of(wildcards).positive}
