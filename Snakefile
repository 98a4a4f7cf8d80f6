from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/config.smk"


# Snakemake's own records then stay with the results, wherever it is started from.
workdir: str(CONFIG.output)


include: "workflow/rules/paths.smk"
include: "workflow/rules/common.smk"


rule all:
    input:
        everything,
    message:
        "All studies are complete."
    default_target: True


include: "workflow/rules/ingest.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


onsuccess:
    name_reports()
