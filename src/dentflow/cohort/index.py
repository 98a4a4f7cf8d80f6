"""Reading each file once: what was learned of it is kept until its stamp changes."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from dentflow.common.console import progress
from dentflow.common.errors import InputError
from dentflow.common.files import read_cached_json, write_json

Facts = dict[str, Any]


def inspect_all(
    stamps: Mapping[str, str],
    inspect: Callable[[str], Facts],
    is_complete: Callable[[Facts], bool],
    index: Path,
    threads: int,
    description: str,
) -> tuple[dict[str, Facts], dict[str, str]]:
    """Return the facts of each readable item, and the problem with each other one.

    `is_complete` says whether the files that `inspect` wrote for these facts are still there.
    """
    known = read_cached_json(index) or {}

    def one(name: str) -> Facts | str:
        if known.get(name, {}).get("stamp") == stamps[name] and is_complete(known[name]):
            return known[name]
        try:
            return inspect(name) | {"stamp": stamps[name]}
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(threads) as pool:
        outcomes = dict(
            zip(stamps, progress(pool.map(one, stamps), description, len(stamps)), strict=True)
        )
    read = {name: facts for name, facts in outcomes.items() if isinstance(facts, dict)}
    write_json(index, known | read)  # another config may use the others
    return read, {name: fault for name, fault in outcomes.items() if isinstance(fault, str)}
