"""One live run in an output folder. The lock ends with its process, however that ends."""

import fcntl
from pathlib import Path
from typing import IO

from dentflow.common.errors import InputError
from dentflow.common.paths import LOCK


def lock_output(root: Path) -> IO[str]:
    """The lock holds until the returned file is closed."""
    (root / LOCK).parent.mkdir(parents=True, exist_ok=True)
    file = (root / LOCK).open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise InputError(f"another run is at work in {root}; wait for it, or stop it") from None
    return file
