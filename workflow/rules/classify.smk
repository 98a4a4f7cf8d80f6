rule classify_signature:
    wildcard_constraints:
        study=studies_of_kind("signature"),
    input:
        features=ancient(features_of),
        samples=ancient(of_cohort(SAMPLES)),
        selected=SELECTED,
        fit=planned(FIT),
        test=planned(TEST),
    output:
        **CLASSIFIER_FILES,
    params:
        **job("classify_signature", signature_settings),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 300), minutes=(10, 10)),
    log:
        "logs/{study}/{model}/classify-{protocol}-{fold}-{seed}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule classify_fusion:
    wildcard_constraints:
        study=studies_of_kind("fusion"),
    input:
        embedded=of_members(EMBEDDED),
        masked=of_members(MASKED),
        weights=of_members(WEIGHTS),
        fit=planned(FIT),
        test=planned(TEST),
    output:
        **CLASSIFIER_FILES,
    params:
        **job("classify_fusion", fusion_settings),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 1000), minutes=(15, 20)),
    log:
        "logs/{study}/{model}/classify-{protocol}-{fold}-{seed}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule permute:
    input:
        samples=of_cohort(SAMPLES),
        embedded=of_lead(EMBEDDED),
        masked=of_lead(MASKED),
        fits=of_lead(FIT),
        tests=of_lead(TEST),
    output:
        permuted=PERMUTED,
    params:
        **job("permute", permute_settings),
    resources:
        **cost(thousands_of_cases, megabytes=(2000, 300), minutes=(10, 2)),
    log:
        "logs/{study}/permute-{shard}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
