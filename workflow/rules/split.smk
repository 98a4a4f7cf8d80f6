from dentflow.jobs.cohorts import CheckSplits, Split


rule split:
    input:
        RULES.inputs(Split),
    output:
        RULES.record(Split),
    localrule: True
    log:
        RULES.log(Split),
    conda:
        DATA_ENV
    shell:
        RULES.command(Split)


rule check_splits:
    input:
        RULES.inputs(CheckSplits),
    output:
        RULES.record(CheckSplits),
    localrule: True
    log:
        RULES.log(CheckSplits),
    conda:
        DATA_ENV
    shell:
        RULES.command(CheckSplits)
