"""What grows faster than the data: each study at its published rows, and at ten times as many.

The network is tiny and untrained. Its cost is the same for each image, and would hide the rest.
"""

import pandas as pd
import timm
from generated import feature_table, panoramics, radiographs
from harness import INGESTED, job_costs, run_parts, run_study, show, show_costs
from safetensors.torch import save_file


def tiny_network(work):
    work.mkdir(parents=True, exist_ok=True)
    save_file(timm.create_model("test_resnet").state_dict(), work / "tiny.safetensors")
    return {
        "models": [{"name": "test_resnet", "weights": str(work / "tiny.safetensors")}],
        "image_size": 64,
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 0},
    }


def first_rows(cohort, count):
    path = cohort["manifest"].replace("manifest.csv", "some.csv")
    pd.read_csv(cohort["manifest"], nrows=count).to_csv(path, index=False)
    return {"manifest": path}


def compare(work, rows, cohort_of, study):
    costs = {}
    for count in (rows, 10 * rows):
        folder, seconds = run_study(work / str(count), cohort_of(count), study)
        costs[count] = job_costs(folder)[["cpu_seconds", "peak_mb"]]
        size = (folder / "report.html").stat().st_size / 1e6
        show(f"{study['kind']}, {count:,} rows", f"{seconds:.0f} s; a report of {size:.1f} MB")
    show("By rule", pd.concat(costs, axis=1))


def audit(work):
    everything = radiographs(work / "images", 53_010, (256, 192))
    study = {"kind": "benchmark"} | tiny_network(work)
    for count, name in ((5300, "small"), (53_000, "large"), (53_010, "large")):
        folder, seconds = run_study(work / name, first_rows(everything, count), study, INGESTED)
        copies = len(pd.read_parquet(folder.parent / "cohorts" / "data" / "duplicates.parquet"))
        show_costs(f"Ingesting {count:,} PNGs of 192×256 ({copies} false copies)", folder, seconds)


def annotations(work):
    study = {"kind": "benchmark"} | tiny_network(work)
    for count in (500, 5000):
        export = panoramics(work / f"export-{count}", count)
        folder, seconds = run_study(work / str(count), export, study, INGESTED)
        show_costs(f"Ingesting {count:,} images of 640×640 with 30 boxes each", folder, seconds)


def network_study(work, rows, study):
    everything = radiographs(work / "images", 10 * rows, (96, 72))

    def cohort_of(count):
        return first_rows(everything, count) | {"find_copies": False}

    compare(work, rows, cohort_of, study | tiny_network(work))


def benchmark(work):
    network_study(work, 5300, {"kind": "benchmark"})


def fusion(work):
    headline = {"reductions": ["kbest"], "classifiers": ["xgboost"]}
    network_study(work, 2285, {"kind": "fusion", "positive": "Caries"} | headline)


def signature(work):
    study = {"kind": "signature", "positive": "1", "selection": {"bootstraps": 50}}
    compare(work, 279, lambda count: feature_table(work / f"table-{count}", count), study)


if __name__ == "__main__":
    run_parts(__doc__, audit, annotations, benchmark, fusion, signature)
