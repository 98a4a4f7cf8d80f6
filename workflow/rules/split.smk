rule split:
    input:
        samples=of_cohort(SAMPLES),
    output:
        splits=SPLITS,
        final=FINAL_SPLIT,
        notes=SPLIT_NOTES,
    params:
        **job("split", split_settings),
    log:
        "logs/{study}/split.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT


# Stops the run if a patient is on two sides. Only then does it write what each fold may see.
checkpoint check_splits:
    input:
        samples=of_cohort(SAMPLES),
        splits=SPLITS,
        final=FINAL_SPLIT,
    output:
        plan=PLAN,
    params:
        **job("check_splits", lambda wildcards: {"positive": study_of(wildcards).positive}),
    log:
        "logs/{study}/check_splits.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT
