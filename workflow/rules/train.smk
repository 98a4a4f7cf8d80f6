from dentflow.jobs.fits import Explain, Score
from dentflow.jobs.networks import Embed, FetchWeights, FillBank, FineTune, Pool, Train


# Local, since compute nodes are often offline.
rule fetch_weights:
    input:
        RULES.inputs(FetchWeights),
    output:
        RULES.record(FetchWeights),
    localrule: True
    log:
        RULES.log(FetchWeights),
    conda:
        CNN_ENV
    shell:
        RULES.command(FetchWeights)


rule bank:
    input:
        RULES.inputs(FillBank),
    output:
        RULES.record(FillBank),
    threads: 8
    resources:
        **RULES.resources(FillBank),
    log:
        RULES.log(FillBank),
    conda:
        CNN_ENV
    shell:
        RULES.command(FillBank)


rule train:
    input:
        RULES.inputs(Train),
    output:
        RULES.record(Train),
    resources:
        **RULES.resources(Train),
    priority: 1
    log:
        RULES.log(Train),
    conda:
        CNN_ENV
    shell:
        RULES.command(Train)


rule score:
    input:
        RULES.inputs(Score),
    output:
        RULES.record(Score),
    resources:
        **RULES.resources(Score),
    log:
        RULES.log(Score),
    conda:
        CNN_ENV
    shell:
        RULES.command(Score)


rule embed:
    input:
        RULES.inputs(Embed),
    output:
        RULES.record(Embed),
    resources:
        **RULES.resources(Embed),
    log:
        RULES.log(Embed),
    conda:
        CNN_ENV
    shell:
        RULES.command(Embed)


rule pool:
    input:
        RULES.inputs(Pool),
    output:
        RULES.record(Pool),
    resources:
        **RULES.resources(Pool),
    log:
        RULES.log(Pool),
    conda:
        CNN_ENV
    shell:
        RULES.command(Pool)


rule fine_tune:
    input:
        RULES.inputs(FineTune),
    output:
        RULES.record(FineTune),
    resources:
        **RULES.resources(FineTune),
    priority: 1
    log:
        RULES.log(FineTune),
    conda:
        CNN_ENV
    shell:
        RULES.command(FineTune)


rule explain:
    input:
        RULES.inputs(Explain),
    output:
        RULES.record(Explain),
    resources:
        **RULES.resources(Explain),
    log:
        RULES.log(Explain),
    conda:
        CNN_ENV
    shell:
        RULES.command(Explain)
