"""Inputs and settings of the rules that select features and fit classifiers."""

PERMUTATIONS_PER_JOB = 125


def select_settings(wildcards):
    run = run_of(wildcards, None)
    return {
        "selection": study_of(wildcards).selection.model_dump(),
        "run": {"protocol": run["protocol"], "fold": run["fold"]},
        "seed": CONFIG.seed,
    }


def selection_work(wildcards):
    """Thousands of cases, at the default number of bootstraps."""
    return thousands_of_cases(wildcards) * study_of(wildcards).selection.bootstraps / 1000


def signature_fitter(study, classifier):
    return {
        "classifier": classifier,
        "grid": study.grid_of(classifier),
        "smote": study.smote,
        "target_sensitivity": study.target_sensitivity,
        "seed": CONFIG.seed,
    }


def outcome_settings(wildcards, title):
    study = study_of(wildcards)
    is_lead = title == study.headlines[0][0] and wildcards.protocol == study.protocols[0]
    return {"run": run_of(wildcards, title), "looks": LOOKS.format(**wildcards), "explain": is_lead}


def signature_settings(wildcards):
    study = study_of(wildcards)
    own = {"fitter": signature_fitter(study, wildcards.model), "lead_arm": study.headline_arm}
    return outcome_settings(wildcards, wildcards.model) | own


def leaky_settings(wildcards):
    study = study_of(wildcards)
    fitter = signature_fitter(study, study.classifiers[0])
    return {"selection": study.selection.model_dump(), "fitter": fitter, "folds": study.folds}


def members_of(wildcards):
    """The name of a fusion model, and its backbones."""
    models = study_of(wildcards).members_for(wildcards.protocol)
    return next((title, own) for title, own in models.items() if slug(title) == wildcards.model)


def of_members(path):
    return lambda wildcards: [
        path.format(**dict(wildcards, model=slug(title))) for title in members_of(wildcards)[1]
    ]


def fusion_settings(wildcards):
    study, (title, members) = study_of(wildcards), members_of(wildcards)
    # The final model and the probe need the headline alone.
    count = None if wildcards.protocol in study.protocols else 1
    arms = ["fusion"] if count or len(members) > 1 else ["fusion", "embedding", "radiomics"]
    fitter = study.model_dump(include={"k_best", "pca_variance", "tta"}) | {
        "arms": arms,
        "reductions": study.reductions[:count],
        "grids": [(name, study.grid_of(name)) for name in study.classifiers[:count]],
        "zero_fill": study.masks.zero_fill,
        "seed": int(wildcards.seed),
    }
    return outcome_settings(wildcards, title) | {
        "fitter": fitter | decision_settings(wildcards),
        "members": members,
        "masks": study.masks.model_dump(),
    }


def of_lead(path):
    return lambda wildcards: [path.format(**run) for run in lead_runs(wildcards.study)]


def permutation_shards(study):
    numbers = range(study.permutations + 1)
    return [numbers[start : start + PERMUTATIONS_PER_JOB] for start in numbers[::PERMUTATIONS_PER_JOB]]


def permute_settings(wildcards):
    study = study_of(wildcards)
    return {
        "numbers": list(permutation_shards(study)[int(wildcards.shard)]),
        "positive": study.positive,
        "zero_fill": study.masks.zero_fill,
        "seed": CONFIG.seed,
    }
