rule report_benchmark:
    input:
        tables=[SPLITS, PREDICTIONS, HISTORY, PLAN, *RESULT_TABLES.values()],
        samples=of_cohort(SAMPLES),
        notes=lambda wildcards: [of_cohort(COHORT_NOTES)(wildcards), SPLIT_NOTES.format(**wildcards)],
        maps=gallery_maps,
    output:
        report=REPORT,
    params:
        **job("report_benchmark", report_settings),
    log:
        "logs/{study}/report.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT
