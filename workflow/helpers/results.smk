"""Inputs and settings of the rules that collect, evaluate and report."""

CHECKLISTS = {"benchmark": ["claim"], "fusion": ["claim", "clear"], "signature": ["clear"]}


def fit_files(wildcards):
    """Where each of a study's fits leaves its predictions and its model."""
    is_benchmark = study_of(wildcards).kind == "benchmark"
    return {"predictions": CALLED, "saved": SAVED} if is_benchmark else CLASSIFIER_FILES


def result_tables(name):
    study = CONFIG.studies[name]
    tables = ["splits", "predictions", "metrics", "shortcuts", *SCORE_TABLES]
    tables += {
        "benchmark": ["history"],
        "fusion": ["history", "tuning", "shap"],
        "signature": ["selection", "selection_sets", "tuning", "shap"],
    }[study.kind]
    tables += ["permutations"] * bool(getattr(study, "permutations", 0))
    tables += ["leakage_probe"] * study.leakage_probe
    return [TABLE.format(study=name, table=table) for table in tables]


def tables_of(wildcards):
    runs_of(wildcards.study)
    return result_tables(wildcards.study)


def table_parts(wildcards):
    name, table = wildcards.study, wildcards.table
    if table == "history":
        return [EPOCHS.format(**run) for run in runs_of(name, network_runs)]
    if table == "permutations":
        runs_of(name)
        shards = range(len(permutation_shards(study_of(wildcards))))
        return [PERMUTED.format(study=name, shard=shard) for shard in shards]
    if table.startswith("selection"):
        return list(dict.fromkeys(SELECTED.format(**run) for run in every_run(name)))
    runs = lead_runs(name) if table == "shap" else runs_of(name)
    return [CLASSIFIER_FILES[table].format(**run) for run in runs]


def prediction_parts(wildcards, protocols=None):
    runs = runs_of(wildcards.study, protocols=protocols)
    return [fit_files(wildcards)["predictions"].format(**run) for run in runs]


def leaky_parts(wildcards):
    if study_of(wildcards).kind == "signature":
        return [planned(LEAKY)(wildcards)]
    return prediction_parts(wildcards, ["probe"])


def reference_history(wildcards):
    return [HISTORY.format(**wildcards)] * (getattr(study_of(wildcards), "reference", "") == "best")


def collect_settings(wildcards):
    return positive_setting(wildcards) | {"headlines": study_of(wildcards).headlines}


def interval_settings(wildcards):
    study = study_of(wildcards)
    own = {"bootstraps": study.bootstraps, "seed": CONFIG.seed, "protocol": study.protocols[0]}
    return positive_setting(wildcards) | own


def lead_settings(wildcards):
    return interval_settings(wildcards) | {"lead": study_of(wildcards).headlines[0]}


def evaluate_settings(wildcards):
    return lead_settings(wildcards) | {"pairs": study_of(wildcards).comparisons}


def final_run(wildcards):
    (run,) = runs_of(wildcards.study, protocols=["final"])
    return run


def of_final(path):
    return lambda wildcards: path.format(**final_run(wildcards))


def final_model(wildcards):
    return fit_files(wildcards)["saved"].format(**final_run(wildcards))


def final_embeddings(wildcards):
    path = DESCRIBED.get(study_of(wildcards).kind)
    return [path.format(**final_run(wildcards))] if path else []


def all_weights(wildcards):
    name = wildcards.study
    runs = every_run(name, network_runs)
    return list(dict.fromkeys(path.format(**run) for path in (PRETRAINED, WEIGHTS) for run in runs))


def provenance_settings(wildcards):
    name, study = wildcards.study, study_of(wildcards)
    wanted = {"seed": True, "studies": {name}, "cohorts": {study.cohort}}
    return {
        "config": CONFIG.model_dump(mode="json", include=wanted),
        "logs": [f"logs/cohorts/{study.cohort}", f"logs/{name}"],
    }


def explained_runs(kinds):
    """The lead's files that show where its network looked."""

    def resolve(wildcards):
        path = kinds.get(study_of(wildcards).kind)
        return of_lead(path)(wildcards) if path else []

    return resolve


def checklists_of(wildcards):
    return [str(ROOT / "resources" / f"{name}.yaml") for name in CHECKLISTS[study_of(wildcards).kind]]


def all_reports(wildcards):
    index_target(wildcards)
    return [path.format(study=name) for name in CONFIG.studies for path in (REPORT, PROVENANCE)]


def shown(output, caption, category, **labels):
    """Put an output into Snakemake's own report."""
    caption = str(ROOT / "workflow" / "report" / f"{caption}.rst")
    return report(output, caption=caption, category=category, labels=labels)


def name_reports():
    for path in [*(REPORT.format(study=name) for name in CONFIG.studies), INDEX]:
        if Path(path).exists():
            print(f"{'All studies' if path == INDEX else 'Report'}: {Path(path).resolve()}", file=sys.stderr)
