"""The radiomics engine against PyRadiomics and pictologics, one core each, and at full size.

pictologics needs Python 3.12: give its interpreter as --pictologics. It has other definitions and
more features, so it shows speed alone. Calls are timed by CPU time, and the engines take turns.
"""

import json
import subprocess
import sys
import time
from itertools import product

import numpy as np
import pandas as pd
import SimpleITK as sitk
from harness import ROOT, arguments, one_core, show
from PIL import Image
from scipy.ndimage import gaussian_filter

MANDIBLE = 2
ROUNDS = 3


def radiograph(data):
    picture = Image.open(data / "periapical" / "whole" / "ptf001.jpg").convert("L")
    down, across = np.ogrid[-1:1:440j, -1:1:690j]
    return np.array(picture.resize((690, 440))), np.hypot(down, across) < 0.65, (1.0, 1.0)


def jaw(data, voxels=None):
    """A real mandible of about this many voxels, or both jaws at 0.25 mm, filled with texture."""
    labels = sitk.ReadImage(next((data / "jaw-mask").glob("*.nii.gz")))
    mask = labels == MANDIBLE if voxels else labels > 0
    volume = sitk.GetArrayViewFromImage(mask).sum() * np.prod(mask.GetSpacing())
    spacing = (volume / voxels) ** (1 / 3) if voxels else 0.25
    size = [
        round(n * own / spacing) for n, own in zip(mask.GetSize(), mask.GetSpacing(), strict=True)
    ]
    grid = {"outputOrigin": mask.GetOrigin(), "outputDirection": mask.GetDirection()}
    inside = sitk.GetArrayFromImage(
        sitk.Resample(
            mask, size, interpolator=sitk.sitkNearestNeighbor, outputSpacing=[spacing] * 3, **grid
        )
    )
    inside = inside[np.ix_(*(inside.any(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))))]
    texture = gaussian_filter(np.random.default_rng(0).standard_normal(inside.shape, np.float32), 1)
    return (700 + texture * (150 / texture.std())).astype(np.int16), inside, (spacing,) * 3


def timed(python, engine, case, repeats):
    command = [python, ROOT / "benchmarks" / "radiomics_worker.py", engine, case, str(repeats)]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1]) | {"process": time.perf_counter() - started}


def stored(folder, image, mask, spacing):
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "case.npz", image=image, mask=mask.astype(np.uint8), spacing=spacing)
    return folder / "case.npz", int(np.count_nonzero(mask))


@one_core()
def main(options):
    pythons = {
        "dentflow": sys.executable,
        "pyradiomics": sys.executable,
        "pictologics": options.pictologics,
    }
    for name, parts, repeats in (
        ("radiograph", radiograph(options.data), 20),
        ("jaw", jaw(options.data, 10**6), 4),
    ):
        case, voxels = stored(options.work, *parts)
        rows = []
        for turn, (engine, python) in product(range(ROUNDS), pythons.items()):
            takes_minutes = (engine, name) == ("pyradiomics", "jaw")
            if python and not (takes_minutes and turn):
                calls = 1 if takes_minutes else repeats
                rows.append({"engine": engine} | timed(python, engine, case, calls))
        table = pd.DataFrame(rows).groupby("engine")[["features", "ms"]].min()
        show(
            f"A {name} of {voxels:,} voxels",
            table.assign(ratio=table["ms"] / table["ms"]["dentflow"]),
        )
        show(
            "A new process's first result",
            f"{timed(sys.executable, 'dentflow', case, 1)['process']:.2f} s",
        )
    rows = {}
    for wanted in (10**6, 3 * 10**6, 10**7, None):
        case, voxels = stored(options.work, *jaw(options.data, wanted))
        rows[voxels] = timed(sys.executable, "dentflow", case, 2)
    show(
        "Growth with voxels; the last is both jaws at 0.25 mm",
        pd.DataFrame(rows).T[["ms", "peak_mb"]],
    )


if __name__ == "__main__":
    main(arguments(__doc__, pictologics=""))
