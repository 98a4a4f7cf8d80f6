"""Ending Snakemake with the `dentflow run` that started it, even if that is killed outright."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_VARIABLE = "DENTFLOW_LIFELINE"


@contextmanager
def lifeline() -> Iterator[dict[str, Any]]:
    """The options for starting a process, which must end within the block."""
    theirs, ours = os.pipe()
    try:
        yield {"pass_fds": [theirs], "env": os.environ | {_VARIABLE: str(theirs)}}
    finally:
        os.close(theirs)
        os.close(ours)


def end_with_lifeline() -> None:
    def wait(pipe: int) -> None:
        os.read(pipe, 1)
        os._exit(1)

    if pipe := os.environ.pop(_VARIABLE, None):  # so that cluster jobs do not inherit it
        threading.Thread(target=wait, args=[int(pipe)], daemon=True).start()
