"""Decoding each image file once, into the pixel store."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from dentflow.console import progress
from dentflow.errors import InputError
from dentflow.files import file_stamp, read_json, write_json
from dentflow.images import read_radiograph
from dentflow.images.store import PixelStore, content_key

Facts = dict[str, Any]


def decode_images(
    paths: Sequence[str], folder: Path, sizes: Sequence[int], code: str, threads: int = 1
) -> tuple[dict[str, Facts], dict[str, str]]:
    """Return the facts of each readable image, and the problem with each other one.

    A file is skipped when its stamp and `code`, the version of the decoding code, are unchanged.
    """
    index = folder / "index.json"
    known = read_json(index).get(code, {}) if index.exists() else {}
    stores = [PixelStore(folder, size) for size in sizes]
    if not known:
        _remove_all_but(folder, set())

    def decode(path: str) -> Facts | str:
        stamp, facts = file_stamp(Path(path)), known.get(path)
        if facts and facts["stamp"] == stamp and all(s.path(facts["key"]).exists() for s in stores):
            return facts
        try:
            pixels = read_radiograph(path)
        except InputError as error:
            return str(error)
        if pixels.min() == pixels.max():
            return f"{path} is blank"
        key = content_key(pixels)
        for store in stores:
            store.add(key, pixels)
        return {"stamp": stamp, "key": key, "height": pixels.shape[0], "width": pixels.shape[1]}

    with ThreadPoolExecutor(threads) as pool:
        outcomes = list(progress(pool.map(decode, paths), "Reading images", len(paths)))
    read = {p: o for p, o in zip(paths, outcomes, strict=True) if isinstance(o, dict)}
    failed = {p: o for p, o in zip(paths, outcomes, strict=True) if isinstance(o, str)}
    write_json(index, {code: read})
    if not failed:
        _remove_all_but(folder, {facts["key"] for facts in read.values()})
    return read, failed


def _remove_all_but(folder: Path, keys: set[str]) -> None:
    """An image that leaves the cohort leaves no copy behind."""
    for path in folder.glob("*/*.npy"):
        if path.stem not in keys:
            path.unlink()
