from dentflow.jobs.fits import Classify, ClassifyAuto, ClassifyFusion, ClassifySignature, Permute


rule classify:
    input:
        RULES.inputs(Classify),
    output:
        RULES.record(Classify),
    resources:
        **RULES.resources(Classify),
    log:
        RULES.log(Classify),
    conda:
        DATA_ENV
    shell:
        RULES.command(Classify)


rule classify_signature:
    input:
        RULES.inputs(ClassifySignature),
    output:
        RULES.record(ClassifySignature),
    resources:
        **RULES.resources(ClassifySignature),
    log:
        RULES.log(ClassifySignature),
    conda:
        DATA_ENV
    shell:
        RULES.command(ClassifySignature)


rule classify_fusion:
    input:
        RULES.inputs(ClassifyFusion),
    output:
        RULES.record(ClassifyFusion),
    resources:
        **RULES.resources(ClassifyFusion),
    log:
        RULES.log(ClassifyFusion),
    conda:
        DATA_ENV
    shell:
        RULES.command(ClassifyFusion)


rule permute:
    input:
        RULES.inputs(Permute),
    output:
        RULES.record(Permute),
    resources:
        **RULES.resources(Permute),
    log:
        RULES.log(Permute),
    conda:
        DATA_ENV
    shell:
        RULES.command(Permute)


rule classify_auto:
    input:
        RULES.inputs(ClassifyAuto),
    output:
        RULES.record(ClassifyAuto),
    resources:
        **RULES.resources(ClassifyAuto),
    log:
        RULES.log(ClassifyAuto),
    conda:
        DATA_ENV
    shell:
        RULES.command(ClassifyAuto)
