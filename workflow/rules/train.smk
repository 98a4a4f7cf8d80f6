# The plan and the bank change with any image. They are `ancient`, so that they only order the
# jobs: whether a fold runs again follows from its own fit.json and test.json.


rule fetch_weights:
    output:
        pretrained=PRETRAINED,
    params:
        **job("fetch_weights", fetch_settings),
    localrule: True
    log:
        "logs/{study}/{model}/fetch_weights.log",
    conda:
        "../../envs/cnn.yaml"
    shell:
        RUN_SCRIPT


checkpoint bank:
    input:
        plan=ancient(PLAN),
        keys_file=planned(KEYS),
        pretrained=PRETRAINED,
    output:
        bank=BANK,
    params:
        **job("bank", bank_settings),
    threads: 8
    log:
        "logs/{study}/{model}/bank.log",
    conda:
        "../../envs/cnn.yaml"
    shell:
        RUN_SCRIPT


rule train:
    input:
        plan=ancient(PLAN),
        bank=ancient(BANK),
        pretrained=PRETRAINED,
        fit=planned(FIT),
    output:
        weights=WEIGHTS,
        history=RUN_HISTORY,
    params:
        **job("train", train_settings),
    priority: 1
    log:
        "logs/{study}/{model}/train-{protocol}-{fold}-{seed}.log",
    conda:
        "../../envs/cnn.yaml"
    shell:
        RUN_SCRIPT


rule score:
    input:
        bank=ancient(BANK),
        weights=WEIGHTS,
        fit=planned(FIT),
        test=planned(TEST),
    output:
        predictions=RUN_PREDICTIONS,
        calibration=CALIBRATION,
        maps=MAPS,
    params:
        **job("score", score_settings),
    log:
        "logs/{study}/{model}/score-{protocol}-{fold}-{seed}.log",
    conda:
        "../../envs/cnn.yaml"
    shell:
        RUN_SCRIPT
