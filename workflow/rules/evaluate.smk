rule collect_history:
    input:
        parts=of_runs(RUN_HISTORY),
    output:
        history=HISTORY,
    params:
        **job("collect_history"),
    log:
        "logs/{study}/collect_history.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT


rule collect_predictions:
    input:
        parts=of_runs(RUN_PREDICTIONS),
        samples=of_cohort(SAMPLES),
        history=lambda wildcards: (
            [HISTORY.format(**wildcards)] if study_of(wildcards).reference == "best" else []
        ),
    output:
        predictions=PREDICTIONS,
    params:
        **job("collect_predictions", collect_settings),
    log:
        "logs/{study}/collect_predictions.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT


rule evaluate:
    input:
        predictions=PREDICTIONS,
        plan=PLAN,
    output:
        **RESULT_TABLES,
    params:
        **job("evaluate", evaluate_settings),
    log:
        "logs/{study}/evaluate.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT
