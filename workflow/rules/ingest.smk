rule phantoms:
    output:
        manifest=PHANTOMS,
    params:
        **job("phantoms", lambda wildcards: CONFIG.cohorts[wildcards.cohort].phantoms.model_dump()),
    log:
        "logs/cohorts/{cohort}/phantoms.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT


rule ingest:
    input:
        manifest=manifest_of,
    output:
        samples=SAMPLES,
        notes=COHORT_NOTES,
    params:
        **job("ingest", ingest_settings),
    threads: 8
    log:
        "logs/cohorts/{cohort}/ingest.log",
    conda:
        "../../envs/data.yaml"
    shell:
        RUN_SCRIPT
