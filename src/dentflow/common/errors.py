"""The error that a user can fix."""

from collections.abc import Iterable, Sequence

PROBLEMS_SHOWN = 50
FAILURE_HEADING = "dentflow stopped:"  # what follows it in Snakemake's output is the cause


class InputError(ValueError):
    """A fault in the user's files or settings. The message names the cause."""


def refuse(subject: object, problems: Sequence[str]) -> None:
    """Raise one error that lists all problems, if there are any."""
    if not problems:
        return
    lines = [f"{subject}:", *(f"  - {problem}" for problem in problems[:PROBLEMS_SHOWN])]
    if len(problems) > PROBLEMS_SHOWN:
        lines.append(f"  … and {len(problems) - PROBLEMS_SHOWN} more")
    raise InputError("\n".join(lines))


def quoted(names: Iterable[object], most: int = 10) -> str:
    listed = [repr(str(name)) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def check_format(path: object, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{path} was written by a newer dentflow; upgrade to open it")
