rule extract:
    input:
        listing=shard_listing,
    output:
        features=SHARD_FEATURES,
    params:
        **job("extract", extract_settings),
    threads: 4
    resources:
        **cost(largest_scan_megavoxels, megabytes=(2000, 48), minutes=(30, 0.2)),
    log:
        "logs/cohorts/{cohort}/extract-{measured}-{shard}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule collect_features:
    wildcard_constraints:
        cohort=cohorts_from(table=False),
    input:
        parts=shard_features,
    output:
        features=shown(MEASURED, "features", "Cohort {cohort}", table="{measured}"),
    params:
        **job("collect_features"),
    localrule: True
    log:
        "logs/cohorts/{cohort}/collect-{measured}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule table_features:
    wildcard_constraints:
        cohort=cohorts_from(table=True),
    input:
        source=source_of,
        samples=SAMPLES,
    output:
        features=shown(FEATURES, "features", "Cohort {cohort}", table="features"),
    params:
        **job("table_features", cohort_settings),
    localrule: True
    log:
        "logs/cohorts/{cohort}/table_features.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule mask_features:
    input:
        embedded=EMBEDDED,
        fit=planned(FIT),
        test=planned(TEST),
    output:
        masked=MASKED,
    params:
        **job("mask_features", mask_settings),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 100), minutes=(10, 3)),
    log:
        "logs/{study}/{model}/mask_features-{protocol}-{fold}-{seed}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
