from snakemake.utils import min_version

min_version("9.27")

from dentflow.common.console import collect_garbage_seldom

collect_garbage_seldom()

from dentflow.pipeline.rules import Rules

RULES = Rules(workflow, config)
DATA_ENV, CNN_ENV, MODEL_ENV = map(RULES.environment, ["data", "cnn", "model"])


report: "workflow/report/workflow.rst"


# Snakemake's own records then stay with the results, wherever it is started from.
workdir: str(RULES.output)


rule all:
    input:
        RULES.targets(checkpoints),
    message:
        "All studies are complete."
    default_target: True


include: "workflow/rules/ingest.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/select.smk"
include: "workflow/rules/classify.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"


onstart:
    RULES.start()


onsuccess:
    RULES.name_reports()


onerror:
    RULES.repeat_problems()
