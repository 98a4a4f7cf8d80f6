"""What entry points show on the terminal: progress, log lines and plain errors."""

import gc
import io
import logging
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from tqdm import tqdm

from dentflow.common.errors import InputError

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    # Inside the workflow the bar also goes to a log file, so redraw it seldom.
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(items, desc=description, total=total, mininterval=interval, disable=total == 0)


def collect_garbage_seldom() -> None:
    """At Python's own pace, looking for it takes an eighth of the time that imports do."""
    gc.set_threshold(50_000)


def run_plainly(command: Callable[[], object]) -> None:
    """Run a command line program; a user's mistake ends it without a traceback."""
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dentflow").setLevel(logging.INFO)
    try:
        command()
    except (
        InputError,
        OSError,
    ) as error:  # the latter is a full disk, or a folder that cannot be written to
        sys.exit(f"dentflow: {error}")
