"""Link installed packages into a folder, with all that they need and nothing else.

CI has four environments. This way each package is installed, and compiled to bytecode, only once.
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

from pin_versions import pins

_NO_PACKAGES = {"..", "__pycache__"}


def lend_packages(folder: Path, wanted: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for pin in pins(wanted):
        lent = distribution(pin.partition("==")[0])
        for name in {file.parts[0] for file in lent.files or ()} - _NO_PACKAGES:
            if not (folder / name).exists():
                (folder / name).symlink_to(lent.locate_file(name))


if __name__ == "__main__":
    lend_packages(Path(sys.argv[1]), sys.argv[2:])
