"""Inputs and settings of the rules that run a network."""

from dataclasses import asdict

from dentflow.common.files import content_hash


def model_of(wildcards):
    return next(m for m in study_of(wildcards).models if slug(m.title) == wildcards.model)


def network_work(wildcards):
    """Thousands of images at 224 px."""
    return thousands_of_cases(wildcards) * (model_of(wildcards).image_size / 224) ** 2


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


def uses_tta(wildcards):
    return getattr(study_of(wildcards), "tta", False)


def bank_settings(wildcards):
    return source_settings(wildcards) | {
        "cache": BANK_CACHE.format(**wildcards),
        "bfloat16": model_of(wildcards).training.bfloat16,
        "most_gb": study_of(wildcards).bank_gb,
        "tta": uses_tta(wildcards),
    }


def train_settings(wildcards):
    model = model_of(wildcards)
    run = run_of(wildcards, model.title)
    return source_settings(wildcards) | {"run": run, "network": asdict(model.network)}


def decision_settings(wildcards):
    study = study_of(wildcards)
    return {"binary": study.positive is not None, "target_sensitivity": study.target_sensitivity}


def score_settings(wildcards):
    own = {"run": run_of(wildcards, model_of(wildcards).title), "looks": LOOKS.format(**wildcards)}
    return source_settings(wildcards) | decision_settings(wildcards) | own


def embed_settings(wildcards):
    return source_settings(wildcards) | {"tta": uses_tta(wildcards)}


def mask_settings(wildcards):
    study = study_of(wildcards)
    radiomics = CONFIG.cohorts[study.cohort].radiomics
    own_file = radiomics.parameters
    return {
        "pixels": of_cohort(PIXELS)(wildcards),
        "binary": study.positive is not None,
        "masks": study.masks.model_dump(exclude={"zero_fill"}),
        "radiomics": radiomics.model_dump(mode="json"),
        "hash": own_file and own_file.is_file() and content_hash(own_file),
    }
