from dentflow.jobs.results import Publish


rule publish:
    input:
        RULES.inputs(Publish),
    output:
        RULES.record(Publish),
    localrule: True
    log:
        RULES.log(Publish),
    conda:
        DATA_ENV
    shell:
        RULES.command(Publish)


# For a result that is named as a target, as in `snakemake teeth/metrics.parquet`.
rule publish_file:
    wildcard_constraints:
        path=RULES.result_pattern,
    input:
        RULES.result_inputs(checkpoints),
    output:
        "{path}",
    params:
        folder=RULES.result_job(checkpoints),
    localrule: True
    log:
        "logs/publish_file/{path}.log",
    conda:
        DATA_ENV
    shell:
        RULES.launch("{params.folder:q}")
