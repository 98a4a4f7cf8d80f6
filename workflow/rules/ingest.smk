rule phantoms:
    output:
        manifest=PHANTOMS,
    params:
        **job("phantoms", lambda wildcards: CONFIG.cohorts[wildcards.cohort].phantoms.model_dump()),
    resources:
        **cost(thousands_of_phantoms, megabytes=(2000, 0), minutes=(10, 10)),
    log:
        "logs/cohorts/{cohort}/phantoms.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


checkpoint ingest:
    input:
        source=source_of,
    output:
        ingested=INGESTED,
        samples=shown(SAMPLES, "samples", "Cohort {cohort}", table="samples"),
        duplicates=shown(DUPLICATES, "duplicates", "Cohort {cohort}", table="duplicates"),
    params:
        **job("ingest", ingest_settings),
    threads: 8
    resources:
        **cost(cohort_gigabytes, megabytes=(6000, 100), minutes=(20, 4)),
    log:
        "logs/cohorts/{cohort}/ingest.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
