"""Link the installed torch, with its CUDA libraries, into a folder, so that pip finds it there.

It is several gigabytes, and CI needs it in three environments.
"""

import sys
from importlib.metadata import distributions
from pathlib import Path

HEAVY = ("torch", "triton", "nvidia-", "cuda-")


def lend_torch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for distribution in distributions():
        if distribution.name.lower().startswith(HEAVY) and distribution.name != "torchxrayvision":
            for name in {file.parts[0] for file in distribution.files or ()} - {
                "..",
                "__pycache__",
            }:
                if not (folder / name).exists():
                    (folder / name).symlink_to(distribution.locate_file(name))


if __name__ == "__main__":
    lend_torch(Path(sys.argv[1]))
