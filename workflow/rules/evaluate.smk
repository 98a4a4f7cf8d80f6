from dentflow.jobs.external import AuditExternal, JoinExternal, ScoreExternal
from dentflow.jobs.results import Collect, CollectPredictions, Evaluate, Probe, RecordLooks, Shortcuts


rule collect:
    input:
        RULES.inputs(Collect),
    output:
        RULES.record(Collect),
    localrule: True
    log:
        RULES.log(Collect),
    conda:
        DATA_ENV
    shell:
        RULES.command(Collect)


rule collect_predictions:
    input:
        RULES.inputs(CollectPredictions),
    output:
        RULES.record(CollectPredictions),
    localrule: True
    log:
        RULES.log(CollectPredictions),
    conda:
        DATA_ENV
    shell:
        RULES.command(CollectPredictions)


rule audit_external:
    input:
        RULES.inputs(AuditExternal),
    output:
        RULES.record(AuditExternal),
    threads: 8
    resources:
        **RULES.resources(AuditExternal),
    log:
        RULES.log(AuditExternal),
    conda:
        DATA_ENV
    shell:
        RULES.command(AuditExternal)


rule score_external:
    input:
        RULES.inputs(ScoreExternal),
    output:
        RULES.record(ScoreExternal),
    threads: 8
    resources:
        **RULES.resources(ScoreExternal),
    log:
        RULES.log(ScoreExternal),
    conda:
        MODEL_ENV
    shell:
        RULES.command(ScoreExternal)


rule join_external:
    input:
        RULES.inputs(JoinExternal),
    output:
        RULES.record(JoinExternal),
    localrule: True
    log:
        RULES.log(JoinExternal),
    conda:
        DATA_ENV
    shell:
        RULES.command(JoinExternal)


rule record_looks:
    input:
        RULES.inputs(RecordLooks),
    output:
        RULES.record(RecordLooks),
    localrule: True
    log:
        RULES.log(RecordLooks),
    conda:
        DATA_ENV
    shell:
        RULES.command(RecordLooks)


rule evaluate:
    input:
        RULES.inputs(Evaluate),
    output:
        RULES.record(Evaluate),
        report(**RULES.shown(Evaluate, "metrics.parquet", "metrics")),
    resources:
        **RULES.resources(Evaluate),
    log:
        RULES.log(Evaluate),
    conda:
        DATA_ENV
    shell:
        RULES.command(Evaluate)


rule shortcuts:
    input:
        RULES.inputs(Shortcuts),
    output:
        RULES.record(Shortcuts),
        report(**RULES.shown(Shortcuts, "shortcuts.parquet", "shortcuts")),
    localrule: True
    log:
        RULES.log(Shortcuts),
    conda:
        DATA_ENV
    shell:
        RULES.command(Shortcuts)


rule probe:
    input:
        RULES.inputs(Probe),
    output:
        RULES.record(Probe),
        report(**RULES.shown(Probe, "leakage_probe.parquet", "probe")),
    localrule: True
    log:
        RULES.log(Probe),
    conda:
        DATA_ENV
    shell:
        RULES.command(Probe)
