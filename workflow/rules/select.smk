# As in training, a fold's fit.json decides whether it runs again; the cohort's tables only order.


rule select:
    input:
        features=ancient(features_of),
        fit=planned(FIT),
    output:
        selected=SELECTED,
    params:
        **job("select", select_settings),
    threads: 4
    resources:
        **cost(selection_work, megabytes=(2000, 300), minutes=(15, 20)),
    log:
        "logs/{study}/select-{protocol}-{fold}.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT


rule leaky_signature:
    input:
        features=ancient(features_of),
        fit=of_final(FIT),
    output:
        predictions=LEAKY,
    params:
        **job("leaky_signature", leaky_settings),
    threads: 4
    resources:
        **cost(selection_work, megabytes=(2000, 300), minutes=(15, 20)),
    log:
        "logs/{study}/leaky_signature.log",
    conda:
        DATA_ENV
    shell:
        RUN_SCRIPT
