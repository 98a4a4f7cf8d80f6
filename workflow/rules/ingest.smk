from dentflow.jobs.cohorts import Ingest, MakePhantoms


rule phantoms:
    input:
        RULES.inputs(MakePhantoms),
    output:
        RULES.record(MakePhantoms),
    resources:
        **RULES.resources(MakePhantoms),
    log:
        RULES.log(MakePhantoms),
    conda:
        DATA_ENV
    shell:
        RULES.command(MakePhantoms)


# All other jobs are planned once the cohorts have been read.
checkpoint ingest:
    input:
        RULES.inputs(Ingest),
    output:
        RULES.record(Ingest),
    threads: 8
    resources:
        **RULES.resources(Ingest),
    log:
        RULES.log(Ingest),
    conda:
        DATA_ENV
    shell:
        RULES.command(Ingest)
