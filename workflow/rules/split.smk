rule split:
    input:
        samples=of_cohort(SAMPLES),
    output:
        splits=shown(SPLITS, "splits", "Study {study}", result="splits"),
        others=OTHER_SPLITS,
        notes=SPLIT_NOTES,
    params:
        **job("split", split_settings),
    localrule: True
    log:
        "logs/{study}/split.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


# Stops the run if a patient is on two sides. Only then does it write what each fold may see.
checkpoint check_splits:
    input:
        samples=of_cohort(SAMPLES),
        features=features_of,
        splits=SPLITS,
        others=OTHER_SPLITS,
    output:
        plan=PLAN,
    params:
        **job("check_splits", positive_setting),
    localrule: True
    log:
        "logs/{study}/check_splits.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
