"""Decoding each radiograph once, into the pixel store."""

from collections.abc import Sequence
from pathlib import Path

from dentflow.cohort.index import Facts, inspect_all, remove_all_but
from dentflow.common.digests import code_digest
from dentflow.common.files import file_stamp
from dentflow.common.paths import THUMBNAIL
from dentflow.images.fingerprint import fingerprint
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import PixelStore, content_key


def decode_images(
    paths: Sequence[str], folder: Path, sizes: Sequence[int | str], threads: int = 1
) -> tuple[dict[str, Facts], dict[str, str]]:
    """Return the facts of each readable image, and the problem with each other one."""
    stores = [PixelStore(folder, size) for size in {*sizes, THUMBNAIL}]
    index = folder / f"index-{code_digest(Path(__file__))}.json"
    if not index.exists():  # other code may have prepared them otherwise
        remove_all_but(folder, "**/*.*", set())

    def decode(path: str) -> Facts:
        pixels = read_radiograph(path, refuse_blank=True)
        key = content_key(pixels)
        for store in stores:
            store.add(key, pixels)
        return {
            "key": key,
            "height": pixels.shape[0],
            "width": pixels.shape[1],
            "brightness": float(pixels.mean()),
            "fingerprint": fingerprint(PixelStore(folder, THUMBNAIL).load(key)),
        }

    def is_complete(facts: Facts) -> bool:
        return all(store.path(facts["key"]).exists() for store in stores)

    stamps = {path: file_stamp(Path(path)) for path in paths}
    read, failed = inspect_all(stamps, decode, is_complete, index, threads, "Reading images")
    if not failed:
        remove_all_but(folder, "*/*.npy", {facts["key"] for facts in read.values()})
    return read, failed
