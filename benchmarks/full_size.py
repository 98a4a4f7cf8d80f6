"""Each study at its published size on generated data, with each rule's time, memory and disk."""

from generated import cbcts, feature_table, radiographs
from harness import INGESTED, PUBLISHED_MODELS, run_parts, run_study, show, show_costs

MODEL = "mobilenetv2_100.ra_in1k"
ONE_EPOCH = {"models": [MODEL], "training": {"finetune_epochs": 1}}


def benchmark(work):
    cohort = radiographs(work / "images", 5300, (1200, 900))
    study = {"kind": "benchmark"} | ONE_EPOCH
    show_costs(
        "Ingesting 5,300 PNGs of 900×1200", *run_study(work / "run", cohort, study, INGESTED)
    )
    show_costs("Then MobileNetV2 at 224 px, one epoch", *run_study(work / "run", cohort, study))
    study = {
        "kind": "benchmark",
        "models": PUBLISHED_MODELS,
        "protocols": ["internal", "cross_center"],
    }
    _, seconds = run_study(work / "run", cohort, study, ["all", "--dry-run"])
    show("The dry run of DentIRO's study", f"{seconds:.1f} s")


def fusion(work):
    cohort = radiographs(work / "images", 2285, (440, 690), "tif")
    study = {"kind": "fusion", "positive": "Caries"} | ONE_EPOCH
    show_costs("Fusion on 2,285 TIFFs, one epoch", *run_study(work / "run", cohort, study))


def table(work):
    study = {"kind": "signature", "positive": "1"}
    show_costs("A signature on 279×206", *run_study(work / "run", feature_table(work, 279), study))


def cbct(work):
    study = {"kind": "signature", "positive": "stenosis", "folds": 2}
    cohort = cbcts(work / "scans", 12)
    show_costs("A signature on 12 CBCTs of 640×640×400", *run_study(work / "run", cohort, study))


if __name__ == "__main__":
    run_parts(__doc__, benchmark, fusion, table, cbct)
