"""Whatever goes wrong in a reader becomes one message that names the file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dentflow.common.errors import InputError

_ITK_PREAMBLE = re.compile(r"^.*(?:ERROR|Error): *(?:\w+\(0x\w+\): *)?", re.DOTALL)


class Unreadable(InputError):
    """A failure whose message already names its file."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise Unreadable(f"{path} does not exist")
    try:
        yield
    except Unreadable:
        raise
    except Exception as error:  # decoders raise many unrelated types for a damaged file
        reason = " ".join(_ITK_PREAMBLE.sub("", str(error)).split())
        raise Unreadable(f"{path} cannot be read: {reason}") from error
