"""The whole five-fold workflow against a plain PyTorch loop, both through all 18 epochs.

`scaled` times a few steps of each phase of the loop (DenseNet121, 224 px). `full` runs the loop to
its end and compares macro-F1 too (MobileNetV2, 128 px).
"""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import torch
from harness import arguments, best_time, folds_of, job_costs, pooled, run_study, show
from plain_loop import BATCH, PlainLoop, load_images
from sklearn.metrics import f1_score

from dentflow.cnn.device import has_bfloat16

EPOCHS = {"head": 3, "finetune": 15}
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


def run_workflow(options, model, size):
    cohort = {"manifest": str(options.data / "dhaka-teeth" / "manifest.csv")}
    study = {
        "kind": "benchmark",
        "models": [model],
        "image_size": size,
        "training": {"patience": 99},
    }
    folder, seconds = run_study(options.work / f"{model}-{size}", cohort, study)
    show(f"dentflow, {model} at {size} px: {seconds:.0f} s", job_costs(folder))
    return folder, seconds


def scaled_seconds(study, model, size, **tuning):
    loop = PlainLoop(model, *load_images(study, size), **tuning)
    folds, batch = folds_of(study), torch.arange(BATCH)
    count = {role: sum(len(fold[role]) for fold in folds) for role in folds[0]}
    scored = count["validation"] * sum(EPOCHS.values()) + count["test"]
    seconds = scored / BATCH * best_time(lambda: loop.outputs(batch), 4)
    for phase, epochs in EPOCHS.items():
        loop.begin(phase, torch.arange(len(loop.labels)))
        seconds += epochs * count["train"] / BATCH * best_time(lambda: loop.step(batch), 4)
    return seconds


def scaled(options):
    model, size = "densenet121.tv_in1k", 224
    study, ours = run_workflow(options, model, size)
    plain = scaled_seconds(study, model, size)
    show("Plain loop, scaled", f"{plain:.0f} s: {plain / ours:.1f} times as long")
    os.environ.update(KEEP_MEMORY)  # read when a process starts
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for bfloat16 in dict.fromkeys([False, has_bfloat16(torch.device("cpu"))]):
            tuning = {"channels_last": True, "bfloat16": bfloat16}
            tuned = pool.submit(scaled_seconds, study, model, size, **tuning).result()
            show(f"With our allocator and {tuning}", f"{tuned:.0f} s: {tuned / ours:.1f} times")


def full(options):
    model, size = "mobilenetv2_100.ra_in1k", 128
    study, ours = run_workflow(options, model, size)
    show("dentflow's macro-F1", pooled(study, "macro_f1"))
    images, labels = load_images(study, size)
    called, started = torch.empty_like(labels), time.perf_counter()
    torch.manual_seed(0)
    for fold in folds_of(study):
        rows = {role: torch.tensor(part["row"].to_numpy()) for role, part in fold.items()}
        loop = PlainLoop(model, images, labels)
        loop.fit(rows["train"], rows["validation"], EPOCHS)
        called[rows["test"]] = loop.outputs(rows["test"]).argmax(1)
    plain, score = time.perf_counter() - started, f1_score(labels, called, average="macro")
    show("Plain loop, in full", f"{plain:.0f} s: {plain / ours:.1f} times; macro-F1 {score:.3f}")


if __name__ == "__main__":
    options = arguments(__doc__, parts=["scaled", "full"])
    for part in options.parts:
        {"scaled": scaled, "full": full}[part](options)
