"""Decoding each radiograph once, into the pixel store."""

from collections.abc import Sequence
from pathlib import Path

from dentflow.cohort.index import Facts, inspect_all
from dentflow.common.digests import code_digest
from dentflow.common.files import file_stamp
from dentflow.common.paths import THUMBNAIL
from dentflow.images.fingerprint import fingerprint
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import PixelStore, content_key

_FACTS = ("key", "height", "width", "brightness", "fingerprint")


def decode_images(
    paths: Sequence[str], folder: Path, sizes: Sequence[int | str], threads: int = 1
) -> tuple[dict[str, Facts], dict[str, str]]:
    """Return the facts of each readable image, and the problem with each other one."""
    stores = [PixelStore(folder, size) for size in {*sizes, THUMBNAIL}]
    index = folder / f"index-{code_digest(Path(__file__))}.json"

    def decode(path: str) -> Facts:
        pixels = read_radiograph(path, refuse_blank=True)
        key = content_key(pixels)
        checksums = {str(store.size): store.add(key, pixels) for store in stores}
        return {
            "checksums": checksums,
            "key": key,
            "height": pixels.shape[0],
            "width": pixels.shape[1],
            "brightness": float(pixels.mean()),
            "fingerprint": fingerprint(PixelStore(folder, THUMBNAIL).load(key)),
        }

    def is_complete(facts: Facts) -> bool:
        key, checksums = facts["key"], facts["checksums"]
        return all(store.checksum(key) == checksums.get(str(store.size), "") for store in stores)

    stamps = {path: file_stamp(Path(path)) for path in paths}
    read, failed = inspect_all(stamps, decode, is_complete, index, threads, "Reading images")
    return {path: {name: facts[name] for name in _FACTS} for path, facts in read.items()}, failed
