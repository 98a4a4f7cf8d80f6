rule provenance:
    input:
        tables=tables_of,
        weights=all_weights,
        final=final_model,
        samples=of_cohort(SAMPLES),
    output:
        record=shown(PROVENANCE, "provenance", "Study {study}", result="provenance"),
    params:
        **job("provenance", provenance_settings),
    localrule: True
    log:
        "logs/provenance/{study}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule package:
    input:
        record=PROVENANCE,
        final=final_model,
        fit=of_final(FIT),
        embedded=final_embeddings,
        samples=of_cohort(SAMPLES),
        tables=tables_of,
        features=features_of,
    output:
        model=directory(MODEL),
    params:
        **job("package"),
    localrule: True
    log:
        "logs/package/{study}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule report:
    input:
        record=PROVENANCE,
        tables=tables_of,
        notes=SPLIT_NOTES,
        ingested=of_cohort(INGESTED),
        samples=of_cohort(SAMPLES),
        duplicates=of_cohort(DUPLICATES),
        features=features_of,
        maps=explained_runs(DESCRIBED),
        masked=explained_runs({"fusion": MASKED}),
        checklists=checklists_of,
    output:
        report=shown(REPORT, "report", "Study {study}", result="report"),
        paper=directory(PAPER),
    params:
        **job("report"),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 100), minutes=(15, 1)),
    log:
        "logs/report/{study}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule index:
    input:
        studies=all_reports,
    output:
        index=shown(INDEX, "index", "Overview", result="all studies"),
    params:
        **job("index"),
    localrule: True
    log:
        "logs/index.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
