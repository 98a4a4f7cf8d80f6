"""Each study at its published size on generated data, with each rule's time, memory and disk; and
ingestion at ten times the images."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cv2
import numpy as np
import pandas as pd
from harness import CORES, arguments, job_costs, run_study, show

from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import CLASS_SHARES, draw_tooth

MODEL = "mobilenetv2_100.ra_in1k"
INGESTED = ["cohorts/data/ingested.json"]


def write_radiograph(folder, shape, suffix, number):
    """Drawn small and enlarged, with grain at two scales: drawing at full size takes too long."""
    random, label = np.random.default_rng(number), list(CLASS_SHARES)[number % 4]
    picture, _ = draw_tooth(label, random.uniform(-1, 1, 4), random, (128, 96))
    picture = (picture + random.normal(0, 0.02, picture.shape)).astype(np.float32)
    pixels = cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1) * 247
    cv2.imwrite(
        str(folder / f"{number}.{suffix}"),
        pixels.astype(np.uint8) + random.integers(8, size=shape, dtype=np.uint8),
    )
    patient = number * 3243 // 5300
    return f"{number}.{suffix}", f"P{patient}", label, f"HOSP{patient % 2 + 1}", "true"


def radiographs(folder, count, shape, suffix="png"):
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(CORES) as pool:
        rows = list(
            pool.map(partial(write_radiograph, folder, shape, suffix), range(count), chunksize=50)
        )
    table = pd.DataFrame(rows, columns=["image", "patient_id", "label", "center", "synthetic"])
    table.to_csv(folder / "manifest.csv", index=False)
    return {"manifest": str(folder / "manifest.csv")}


def report(title, folder, seconds):
    disk = sum(path.stat().st_size for path in folder.parent.rglob("*") if path.is_file())
    show(f"{title}: {seconds:.0f} s, {disk / 1e9:.1f} GB with caches", job_costs(folder))


def benchmark(work):
    cohort = radiographs(work / "images", 5300, (1200, 900))
    study = {"kind": "benchmark", "models": [MODEL], "training": {"finetune_epochs": 1}}
    report("Ingesting 5,300 PNGs of 900×1200", *run_study(work / "run", cohort, study, INGESTED))
    report(
        "Then MobileNetV2 at 224 px, one fine-tuning epoch", *run_study(work / "run", cohort, study)
    )
    five = [
        "densenet121.tv_in1k",
        "efficientnet_b0.ra_in1k",
        "resnet50.tv_in1k",
        MODEL,
        "xrv:densenet121-res224-all",
    ]
    study = {"kind": "benchmark", "models": five, "protocols": ["internal", "cross_center"]}
    show(
        "The dry run of DentIRO's study",
        f"{run_study(work / 'run', cohort, study, ['all', '--dry-run'])[1]:.1f} s",
    )


def fusion(work):
    cohort = radiographs(work / "images", 2285, (440, 690), "tif")
    study = {
        "kind": "fusion",
        "positive": "Caries",
        "models": [MODEL],
        "training": {"finetune_epochs": 1},
    }
    study |= {"reductions": ["kbest"], "classifiers": ["xgboost"]}
    report(
        "Fusion on 2,285 TIFFs, headline variant, one epoch",
        *run_study(work / "run", cohort, study),
    )


def cbct(work):
    manifest = write_jaw_cohort(work / "scans", 12, spacing=0.25)
    cohort = {"manifest": str(manifest), "regions": {"maxilla": 1, "mandible": 2}}
    study = {
        "kind": "signature",
        "positive": "stenosis",
        "folds": 2,
        "selection": {"inner_folds": 2},
    }
    report(
        "12 CBCTs of 360×320×240",
        *run_study(work / "run", cohort, study, ["cohorts/data/features.parquet"]),
    )


def growth(work):
    everything = pd.read_csv(radiographs(work / "images", 53_010, (256, 192))["manifest"])
    manifest, study = (
        work / "images" / "some.csv",
        {"kind": "benchmark", "models": [MODEL], "image_size": 64},
    )
    for count, folder in ((5300, "small"), (53_000, "large"), (53_010, "large")):
        everything[:count].to_csv(manifest, index=False)
        run, seconds = run_study(work / folder, {"manifest": str(manifest)}, study, INGESTED)
        copies = len(pd.read_parquet(run.parent / "cohorts" / "data" / "duplicates.parquet"))
        report(f"Ingesting {count:,} PNGs of 192×256 ({copies} false copies)", run, seconds)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (benchmark, fusion, cbct, growth)}
    options = arguments(__doc__, parts=list(parts))
    for name in options.parts:
        parts[name](options.work / name)
        shutil.rmtree(options.work / name)
