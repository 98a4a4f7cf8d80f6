"""On a machine with a GPU: DentIRO's study at its size, beside a tuned loop, and then `auto`.

The images are synthetic, and every fit runs all 18 epochs. The loop's time is scaled from a hundred
steps of each kind. Unlike dentflow's, it leaves out starting, loading, saving and reporting.
"""

from pathlib import Path

import pandas as pd
import torch
from cnn_speed import EPOCHS
from generated import radiographs
from gpu_loop import seconds_per_batch
from harness import INGESTED, PUBLISHED_MODELS, arguments, run_study, show, show_costs
from plain_loop import BATCH

from dentflow.jobs.job import File
from dentflow.jobs.listings import read_cases
from dentflow.pipeline.execute import load_job

ARCHITECTURES = ["densenet121", "efficientnet_b0", "resnet50", "mobilenetv2_100", "densenet121"]


def fits_of(study):
    """Each fit's model, and its numbers of training and validation images."""
    for path in study.parent.glob("_jobs/train/*/job.json"):
        job = load_job(path.parent)
        cases = (read_cases(File(study.parent / each.path)) for each in (job.train, job.validation))
        yield job.run.model, *map(len, cases)


def loop_seconds(study):
    fits = pd.DataFrame(fits_of(study), columns=["model", "train", "validation"]).groupby("model")
    batches = fits.sum() / BATCH
    by_architecture = {name: seconds_per_batch(name) for name in set(ARCHITECTURES)}
    each = pd.DataFrame([by_architecture[name] for name in ARCHITECTURES], PUBLISHED_MODELS)
    seconds = batches["validation"] * each["scoring"] * sum(EPOCHS.values())
    seconds += sum(batches["train"] * each[phase] * epochs for phase, epochs in EPOCHS.items())
    return (1000 * each).add_suffix(", ms").assign(fits=fits.size(), seconds=seconds)


def benchmark(options, cohort):
    models = list(PUBLISHED_MODELS)
    if options.chest_weights:
        models[-1] = {"name": models[-1], "weights": str(Path(options.chest_weights).resolve())}
    study = {"kind": "benchmark", "models": models, "protocols": ["internal", "cross_center"]}
    study["training"] = {"patience": 99}
    show_costs("Ingesting", *run_study(options.work / "run", cohort, study, INGESTED))
    folder, ours = run_study(options.work / "run", cohort, study)
    show_costs("Then the five networks", folder, ours)
    loop = loop_seconds(folder)
    total = loop["seconds"].sum()
    show(f"The tuned loop: {total:.0f} s, {total / ours:.1f} times as long", loop)


def auto(options, cohort):
    show_costs("auto, with ingestion", *run_study(options.work / "auto", cohort, {"kind": "auto"}))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (benchmark, auto)}
    options = arguments(__doc__, parts=list(parts), images=5300, chest_weights="")
    assert torch.cuda.device_count(), "this needs a GPU"
    cohort = radiographs(options.work / "images", options.images, (1200, 900))
    for part in options.parts:
        parts[part](options, cohort)
    show("Device", f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
