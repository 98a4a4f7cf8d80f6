# The plan and the bank change with any image. They are `ancient`, so that they only order the
# jobs: whether a fold runs again follows from its own fit.json and test.json.


# Local, since compute nodes are often offline.
rule fetch_weights:
    output:
        pretrained=PRETRAINED,
    params:
        **job("fetch_weights", fetch_settings),
    localrule: True
    log:
        "logs/{study}/{model}/fetch_weights.log",
    conda:
        CNN_ENV
    shell:
        RUN_SCRIPT


checkpoint bank:
    input:
        plan=ancient(planned(PLAN)),
        keys_file=planned(KEYS),
        pretrained=PRETRAINED,
    output:
        bank=BANK,
    params:
        **job("bank", bank_settings),
    threads: 8
    resources:
        **cost(network_work, megabytes=(6000, 50), minutes=(15, 12)),
    log:
        "logs/{study}/{model}/bank.log",
    conda:
        CNN_ENV
    shell:
        RUN_SCRIPT


rule train:
    input:
        bank=ancient(finished_bank),
        pretrained=PRETRAINED,
        fit=planned(FIT),
    output:
        weights=WEIGHTS,
        history=EPOCHS,
    params:
        **job("train", train_settings),
    resources:
        **cost(network_work, megabytes=(6000, 300), minutes=(15, 25)),
    priority: 1
    log:
        "logs/{study}/{model}/train-{protocol}-{fold}-{seed}.log",
    conda:
        CNN_ENV
    shell:
        RUN_SCRIPT


rule score:
    input:
        bank=ancient(finished_bank),
        weights=WEIGHTS,
        fit=planned(FIT),
        test=planned(TEST),
    output:
        predictions=CALLED,
        saved=SAVED,
        scored=SCORED,
    params:
        **job("score", score_settings),
    resources:
        **cost(network_work, megabytes=(5000, 50), minutes=(10, 1)),
    log:
        "logs/{study}/{model}/score-{protocol}-{fold}-{seed}.log",
    conda:
        CNN_ENV
    shell:
        RUN_SCRIPT


rule embed:
    input:
        bank=ancient(finished_bank),
        weights=WEIGHTS,
        fit=planned(FIT),
        test=planned(TEST),
    output:
        embedded=EMBEDDED,
    params:
        **job("embed", embed_settings),
    resources:
        **cost(network_work, megabytes=(5000, 100), minutes=(10, 5)),
    log:
        "logs/{study}/{model}/embed-{protocol}-{fold}-{seed}.log",
    conda:
        CNN_ENV
    shell:
        RUN_SCRIPT
