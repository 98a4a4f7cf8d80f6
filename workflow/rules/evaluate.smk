rule collect:
    input:
        parts=table_parts,
    output:
        table=shown(TABLE, "table", "Study {study}", result="{table}"),
    params:
        **job("collect"),
    localrule: True
    log:
        "logs/{study}/collect-{table}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule collect_predictions:
    input:
        parts=prediction_parts,
        samples=of_cohort(SAMPLES),
        history=reference_history,
    output:
        predictions=shown(PREDICTIONS, "predictions", "Study {study}", result="predictions"),
    params:
        **job("collect_predictions", collect_settings),
    localrule: True
    log:
        "logs/{study}/collect_predictions.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule evaluate:
    input:
        predictions=PREDICTIONS,
        samples=of_cohort(SAMPLES),
    output:
        metrics=shown(METRICS, "metrics", "Study {study}", result="metrics"),
        **SCORE_TABLES,
    params:
        **job("evaluate", evaluate_settings),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 200), minutes=(15, 5)),
    log:
        "logs/{study}/evaluate.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule shortcuts:
    input:
        plan=planned(PLAN),
        splits=SPLITS,
        samples=of_cohort(SAMPLES),
    output:
        shortcuts=shown(SHORTCUTS, "shortcuts", "Study {study}", result="shortcuts"),
    params:
        **job("shortcuts", interval_settings),
    localrule: True
    log:
        "logs/{study}/shortcuts.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule probe:
    input:
        predictions=PREDICTIONS,
        parts=leaky_parts,
        samples=of_cohort(SAMPLES),
    output:
        probe=shown(PROBE, "probe", "Study {study}", result="probe"),
    params:
        **job("probe", lead_settings),
    localrule: True
    log:
        "logs/{study}/probe.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
