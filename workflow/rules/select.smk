from dentflow.jobs.fits import LeakySignature, Select


rule select:
    input:
        RULES.inputs(Select),
    output:
        RULES.record(Select),
    threads: 4
    resources:
        **RULES.resources(Select),
    log:
        RULES.log(Select),
    conda:
        DATA_ENV
    shell:
        RULES.command(Select)


rule leaky_signature:
    input:
        RULES.inputs(LeakySignature),
    output:
        RULES.record(LeakySignature),
    threads: 4
    resources:
        **RULES.resources(LeakySignature),
    log:
        RULES.log(LeakySignature),
    conda:
        DATA_ENV
    shell:
        RULES.command(LeakySignature)
