"""Write constraints.txt and envs/*.yaml from the packages that are installed here.

With --floors, print the constraints that hold each direct dependency at its lowest version.
"""

import argparse
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHON = "3.11"
# PyPI's build needs CUDA 13, which leaves out the V100, the P100 and many clusters' drivers. pip
# prefers this index's build of the same version, which pins its own CUDA libraries.
TORCH_INDEX = "--extra-index-url https://download.pytorch.org/whl/cu126"
OF_THE_BUILD = ("cuda-", "nvidia-", "triton")
COMMON = ["pandas", "pillow", "psutil", "pyarrow", "pyyaml", "safetensors", "scipy", "tqdm"]
ENVIRONMENTS = {
    "cnn": ("Networks.", ["timm", "torch", "torchxrayvision"]),
    "data": (
        "Every step that runs no network.",
        [
            *("imbalanced-learn", "jinja2", "matplotlib", "numba", "opencv-python-headless"),
            *("openpyxl", "pydantic", "pydicom", "pylibjpeg[openjpeg]", "python-docx"),
            "pywavelets",
            *("imagecodecs", "nibabel", "scikit-learn", "simpleitk", "tifffile", "xgboost-cpu"),
        ],
    ),
}
ENVIRONMENTS["model"] = (
    "A saved model on new cases, which may need both.",
    [package for _, packages in ENVIRONMENTS.values() for package in packages],
)


def needs(name: str, extras: list[str]) -> list[Requirement]:
    """What a package requires here. dentflow's installed metadata may be older than its source."""
    if name == PROJECT["name"]:
        optional = PROJECT["optional-dependencies"]
        listed = PROJECT["dependencies"] + [line for extra in extras for line in optional[extra]]
    else:
        listed = distribution(name).requires or []
    return [
        needed
        for needed in map(Requirement, listed)
        if not needed.marker
        or any(needed.marker.evaluate({"extra": extra}) for extra in ["", *extras])
    ]


def pins(wanted: list[str]) -> list[str]:
    """The installed version of each package, and of all that it needs."""
    seen, pending = set(), list(map(Requirement, wanted))
    while pending:
        requirement = pending.pop()
        name, extras = canonicalize_name(requirement.name), sorted(requirement.extras)
        if (name, *extras) not in seen:
            seen.add((name, *extras))
            pending += needs(name, extras)
    names = sorted({name for name, *_ in seen} - {PROJECT["name"]})
    return [f"{name}=={distribution(name).version}" for name in names]


def floors() -> list[str]:
    return [
        f"{needed.name}=={bound.version}"
        for needed in needs(PROJECT["name"], ["xrv"])
        for bound in needed.specifier
        if bound.operator == ">="
    ]


def write_pins() -> None:
    header = "# Written by tools/pin_versions.py (`make pins`).\n"
    (ROOT / "constraints.txt").write_text(header + "\n".join(pins(["dentflow[dev]"])) + "\n")
    for name, (purpose, packages) in ENVIRONMENTS.items():
        lines = [f"# {purpose}", "channels:", "  - conda-forge", "dependencies:"]
        lines += [f"  - python={PYTHON}", "  - pip", "  - pip:"]
        wanted = [pin for pin in pins(COMMON + packages) if not pin.startswith(OF_THE_BUILD)]
        if "torch" in packages:
            wanted.insert(0, TORCH_INDEX)
        lines += [f"      - {line}" for line in wanted]
        (ROOT / "envs" / f"{name}.yaml").write_text(header + "\n".join(lines) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--floors", action="store_true")
    if parser.parse_args().floors:
        print("\n".join(floors()))
    else:
        write_pins()
