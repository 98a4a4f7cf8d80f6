"""Ordinal, continuous and multi-label studies on public data, each beside its plain baseline."""

from harness import arguments, show

import dentflow

NETWORK = {"models": ["densenet121.tv_in1k"], "image_size": 128}
SHOWN = ["mae", "coverage", "interval_width", "weighted_kappa", "within_one", "auc"]


def tasks(data):
    """Each one's cohort and target."""
    heads, lesions = (
        {"manifest": str(data / name / "manifest.csv")} for name in ("fetal-head", "breast-lesions")
    )
    return {
        "head": (
            heads | {"columns": {"label": "circumference_mm"}, "clinical": ["pixel_mm"]},
            {"kind": "continuous", "unit": "mm"},
        ),
        "birads": (
            lesions | {"columns": {"label": "birads"}},
            {"kind": "ordinal", "order": ["2", "3", "4a", "4b", "4c", "5"]},
        ),
        "findings": (
            lesions | {"label_columns": ["halo", "skin_thickening"]},
            {"kind": "multilabel"},
        ),
    }


if __name__ == "__main__":
    options = arguments(
        __doc__, tasks=["head", "birads", "findings"], kinds=["auto", "benchmark"], cores=1
    )
    known, cohorts, studies = tasks(options.data), {}, {}
    for task in options.tasks:
        cohorts[task], target = known[task]
        for kind in options.kinds:
            study = {"kind": kind, "cohort": task, "target": target}
            studies[f"{task}_{kind}"] = study | (NETWORK if kind == "benchmark" else {})
    config = {"output": str(options.work / "results"), "cohorts": cohorts, "studies": studies}
    for name, results in dentflow.run(config, cores=options.cores).items():
        rows = results.metrics.query("scope == 'pooled' and `class` == '' and metric in @SHOWN")
        show(name, rows.set_index(["metric", "arm"])[["estimate", "low", "high"]].sort_index())
        print(*results.verdicts.query("question == 'beats_plain'")["sentence"])
