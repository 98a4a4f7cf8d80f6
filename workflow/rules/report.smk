from dentflow.jobs.results import DagReport, Index, Package, Provenance, Report


rule provenance:
    input:
        RULES.inputs(Provenance),
    output:
        RULES.record(Provenance),
        report(**RULES.shown(Provenance, "provenance.json", "provenance")),
    localrule: True
    log:
        RULES.log(Provenance),
    conda:
        DATA_ENV
    shell:
        RULES.command(Provenance)


rule package:
    input:
        RULES.inputs(Package),
    output:
        RULES.record(Package),
    localrule: True
    log:
        RULES.log(Package),
    conda:
        DATA_ENV
    shell:
        RULES.command(Package)


rule report:
    input:
        RULES.inputs(Report),
    output:
        RULES.record(Report),
    resources:
        **RULES.resources(Report),
    log:
        RULES.log(Report),
    conda:
        DATA_ENV
    shell:
        RULES.command(Report)


rule index:
    input:
        RULES.inputs(Index),
    output:
        RULES.record(Index),
    localrule: True
    log:
        RULES.log(Index),
    conda:
        DATA_ENV
    shell:
        RULES.command(Index)


rule dag_report:
    input:
        RULES.inputs(DagReport),
    output:
        RULES.record(DagReport),
        report(**RULES.shown(DagReport, "dag-report.html", "dag_report")),
    localrule: True
    log:
        RULES.log(DagReport),
    conda:
        DATA_ENV
    shell:
        RULES.command(DagReport)
