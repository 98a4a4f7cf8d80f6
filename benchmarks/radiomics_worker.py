"""Time one engine on one stored case, in a process of its own."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np


def dentflow(image, mask, spacing):
    from dentflow.radiomics import extract

    return lambda: extract(image, mask, spacing=spacing)


def pyradiomics(image, mask, spacing):
    import SimpleITK as sitk
    from radiomics import featureextractor, setVerbosity

    setVerbosity(60)
    pair = [sitk.GetImageFromArray(part) for part in (image.astype(np.int16), mask)]
    for part in pair:
        part.SetSpacing(spacing)
    extractor = featureextractor.RadiomicsFeatureExtractor(additionalInfo=False)
    if image.ndim == 2:
        extractor.enableFeatureClassByName("shape", False)
        extractor.enableFeatureClassByName("shape2D")
    return lambda: extractor.execute(*pair)


def pictologics(image, mask, spacing):
    from pictologics import Image, RadiomicsPipeline

    grid = {"spacing": (*spacing, 1.0)[:3], "origin": (0.0, 0.0, 0.0)}
    pair = Image(np.atleast_3d(image).astype(float), **grid), Image(np.atleast_3d(mask), **grid)
    pipeline = RadiomicsPipeline(load_standard=False)
    steps = [
        {"step": "extract_features", "params": {"families": ["intensity", "morphology"]}},
        {
            "step": "discretise",
            "params": {"method": "FBS", "bin_width": 25, "min_val": float(image.min())},
        },
        {
            "step": "extract_features",
            "params": {"families": ["glcm", "glrlm", "glszm", "ngtdm", "ngldm"]},
        },
    ]
    pipeline.add_config("same", steps)
    return lambda: pipeline.run(*pair, config_names=["same"])["same"].dropna()


if __name__ == "__main__":
    engine, path, repeats = sys.argv[1:]
    case, times = np.load(path), []
    run = globals()[engine](case["image"], case["mask"], case["spacing"].tolist())
    for _ in range(int(repeats)):
        started = time.process_time()
        features = run()
        times.append(time.process_time() - started)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    print(json.dumps({"features": len(features), "ms": 1000 * min(times), "peak_mb": peak}))
