"""Embeddings, masks and radiomics for five folds, against the usual loop over images.

The loop makes one forward pass a view, and uses pytorch-grad-cam and PyRadiomics. It has the same
trained weights and the same work: test-time views only for validation and test images, and
radiomics in every mask that is not tiny, as the `+unchecked` variant needs. It is timed on a sample
and scaled, both with torch on all cores and as one process a core. Ours is the workflow's own jobs,
start-up included, with the plain and test-time views of the bank.
"""

import multiprocessing
import shutil
import time
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
import pandas as pd
import SimpleITK as sitk
import torch
from harness import CORES, INGESTED, arguments, folds_of, job_costs, run_study, show
from PIL import Image
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from radiomics import featureextractor, setVerbosity
from torchvision.transforms.v2 import functional

from dentflow.cnn.network import Network
from dentflow.radiomics.gradcam_masks import cam_mask
from dentflow.studies.fusion.jobs import MASK_CLASSES
from dentflow.studies.fusion.study import Masks

MODEL, SIZE, SAMPLE = "efficientnet_b0.ra_in1k", 128, 120
VIEWS = (
    functional.horizontal_flip,
    lambda image: functional.rotate(image, 10),
    lambda image: functional.rotate(image, -10),
    lambda image: image * 1.1,
)


def loop_seconds(weights, rows, threads):
    torch.set_num_threads(threads)
    setVerbosity(60)
    network = Network.trained(weights, torch.device("cpu"))
    model = network.model.to(memory_format=torch.contiguous_format)
    model.conv_head.requires_grad_(True)  # so that the backward pass is as short as it can be
    cam = GradCAM(torch.nn.Sequential(model, network.head).eval(), [model.bn2])
    extractor = featureextractor.RadiomicsFeatureExtractor(binCount=32, additionalInfo=False)
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(**{name: [] for name in MASK_CLASSES})
    started = time.perf_counter()
    for path, role in rows:
        pixels = np.array(Image.open(path).convert("L"))
        image = torch.from_numpy(cv2.resize(pixels, (SIZE, SIZE)) / np.float32(255))[None]
        with torch.no_grad():
            for view in [image, *(change(image) for change in VIEWS if role != "train")]:
                model(network.backbone.normalise(view).contiguous())
        heat = cam(network.backbone.normalise(image).contiguous(), [ClassifierOutputTarget(1)])[0]
        mask, outcome = cam_mask(heat, pixels.shape, Masks().model_dump())
        if outcome in ("ok", "on_border"):
            extractor.execute(
                sitk.GetImageFromArray(pixels.astype(np.int16)),
                sitk.GetImageFromArray(mask.astype(np.uint8)),
            )
    return time.perf_counter() - started


def published_size(options):
    """The real crops, repeated at slightly different angles, as 2,285 TIFFs of 440×690."""
    folder, source = options.work / "tiffs", options.data / "periapical" / "manifest.csv"
    folder.mkdir(parents=True, exist_ok=True)
    crops = pd.read_csv(source)
    table = pd.concat([crops.assign(angle=angle) for angle in range(3)], ignore_index=True)[:2285]
    for row in table.itertuples():
        picture = Image.open(source.parent / row.image).convert("L").resize((440, 690))
        picture.rotate(row.angle).save(folder / f"{row.Index}.tif")
    table.assign(image=[f"{n}.tif" for n in table.index]).to_csv(folder / "m.csv", index=False)
    return {"manifest": str(folder / "m.csv"), "find_copies": False}


if __name__ == "__main__":
    options = arguments(__doc__)
    cohort = published_size(options)
    # With no training views, the bank holds just what this work reads.
    settings = {
        "kind": "fusion",
        "positive": "root_filled",
        "models": [MODEL],
        "augmentation": {"views": 0},
        "training": {"finetune_epochs": 0},
    }
    folds = [f"study/networks/{MODEL}/internal/{fold}/seed-0" for fold in range(5)]
    trained = [*INGESTED, "study/splits.parquet", *(f"{f}/weights.safetensors" for f in folds)]
    study, _ = run_study(options.work / "run", cohort, settings, trained)
    shutil.rmtree(study / "cache")
    shutil.rmtree(study.parent / "_jobs" / "bank")
    study, ours = run_study(
        options.work / "run", cohort, settings, [f"{f}/radiomics.parquet" for f in folds]
    )
    show(f"dentflow: {ours:.0f} s", job_costs(study).loc[["bank", "embed", "mask_features"]])

    cases = pd.concat(folds_of(study)[0].values())
    rows = list(cases.sample(SAMPLE, random_state=0)[["image", "role"]].itertuples(False, None))
    weights, scale = study.parent / folds[0] / "weights.safetensors", 5 * len(cases) / SAMPLE
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        shares = [pool.submit(loop_seconds, weights, rows[core::CORES], 1) for core in range(CORES)]
        loops = {"one process a core": scale * np.mean([share.result() for share in shares])}
    loops["one process"] = scale * loop_seconds(weights, rows, CORES)
    for name, seconds in loops.items():
        show(f"The loop, {name}", f"{seconds:.0f} s: {seconds / ours:.1f} times as long")
