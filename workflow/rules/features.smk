from dentflow.jobs.cohorts import CollectFeatures, Extract, TableFeatures
from dentflow.jobs.fits import MaskFeatures


# It goes first, so that it alone compiles the radiomics kernels on a new installation.
rule extract:
    input:
        RULES.inputs(Extract),
    output:
        RULES.record(Extract),
    threads: 4
    priority: 2
    resources:
        **RULES.resources(Extract),
    log:
        RULES.log(Extract),
    conda:
        DATA_ENV
    shell:
        RULES.command(Extract)


rule collect_features:
    input:
        RULES.inputs(CollectFeatures),
    output:
        RULES.record(CollectFeatures),
    localrule: True
    log:
        RULES.log(CollectFeatures),
    conda:
        DATA_ENV
    shell:
        RULES.command(CollectFeatures)


rule table_features:
    input:
        RULES.inputs(TableFeatures),
    output:
        RULES.record(TableFeatures),
    localrule: True
    log:
        RULES.log(TableFeatures),
    conda:
        DATA_ENV
    shell:
        RULES.command(TableFeatures)


rule mask_features:
    input:
        RULES.inputs(MaskFeatures),
    output:
        RULES.record(MaskFeatures),
    resources:
        **RULES.resources(MaskFeatures),
    log:
        RULES.log(MaskFeatures),
    conda:
        DATA_ENV
    shell:
        RULES.command(MaskFeatures)
