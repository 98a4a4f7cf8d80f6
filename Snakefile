from snakemake.utils import min_version

min_version("9.27")


include: "workflow/helpers/config.smk"


report: "workflow/report/workflow.rst"


# Snakemake's own records then stay with the results, wherever it is started from.
workdir: str(CONFIG.output)


include: "workflow/helpers/paths.smk"
include: "workflow/helpers/jobs.smk"
include: "workflow/helpers/stages.smk"
include: "workflow/helpers/cohorts.smk"
include: "workflow/helpers/networks.smk"
include: "workflow/helpers/classifiers.smk"
include: "workflow/helpers/results.smk"


rule all:
    input:
        *targets(),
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


onsuccess:
    name_reports()


onerror:
    repeat_problems()
