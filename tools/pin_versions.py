"""Write constraints.txt and envs/*.yaml from the packages that are installed here."""

from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "3.11"
COMMON = ["pandas", "pillow", "psutil", "pyarrow", "pyyaml", "safetensors", "scipy", "tqdm"]
ENVIRONMENTS = {
    "cnn": (
        "Networks. On Linux, PyPI's torch is a CUDA build.",
        ["timm", "torch", "torchxrayvision"],
    ),
    "data": (
        "Every step that runs no network.",
        [
            *("imbalanced-learn", "jinja2", "matplotlib", "numba", "opencv-python-headless"),
            *("openpyxl", "pydantic", "pydicom", "pylibjpeg[libjpeg,openjpeg]", "pywavelets"),
            *("scikit-learn", "simpleitk", "xgboost-cpu"),
        ],
    ),
}


def pins(wanted: list[str]) -> list[str]:
    """The installed version of each package, and of all that it needs."""
    found, seen, pending = {}, set(), list(map(Requirement, wanted))
    while pending:
        requirement = pending.pop()
        name, extras = canonicalize_name(requirement.name), ["", *sorted(requirement.extras)]
        if (name, *extras) in seen:
            continue
        seen.add((name, *extras))
        found[name] = distribution(name).version
        for needed in map(Requirement, distribution(name).requires or ()):
            if not needed.marker or any(needed.marker.evaluate({"extra": own}) for own in extras):
                pending.append(needed)
    found.pop("dentflow", None)
    return [f"{name}=={version}" for name, version in sorted(found.items())]


if __name__ == "__main__":
    header = "# Written by tools/pin_versions.py (`make pins`).\n"
    (ROOT / "constraints.txt").write_text(header + "\n".join(pins(["dentflow[dev]"])) + "\n")
    for name, (purpose, packages) in ENVIRONMENTS.items():
        lines = [f"# {purpose}", "channels:", "  - conda-forge", "dependencies:"]
        lines += [f"  - python={PYTHON}", "  - pip", "  - pip:"]
        lines += [f"      - {pin}" for pin in pins(COMMON + packages)]
        (ROOT / "envs" / f"{name}.yaml").write_text(header + "\n".join(lines) + "\n")
