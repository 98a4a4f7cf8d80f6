"""Finding an image whose path was written on another machine."""

import re
from functools import cached_property
from pathlib import Path, PureWindowsPath

from dentflow.common.errors import InputError, quoted
from dentflow.images.formats import find_radiographs

_ANNOTATION_FOLDER = r"(?i)ann(otation)?s?|labels?|jsons?|xmls?|labelme|voc|coco"
_SPLIT = r"(?i)(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])"


def split_of(path: Path, root: Path) -> str:
    """The export's own split, as the innermost folder or file name below `root` gives it."""
    named = re.findall(_SPLIT, path.relative_to(root).as_posix())
    return named[-1].lower() if named else ""


class ImageFinder:
    """It looks below the annotations' folder and, if that is named as such, beside it."""

    def __init__(self, folder: Path) -> None:
        self.root = folder.parent if re.fullmatch(_ANNOTATION_FOLDER, folder.name) else folder

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        images: dict[str, list[Path]] = {}
        for path in find_radiographs(self.root):
            images.setdefault(path.stem.casefold(), []).append(path)
        return images

    def find(self, written: str, annotations: Path, is_namesake: bool = False) -> Path | None:
        """With `is_namesake` the annotations' own name counts first: renaming changes only that."""
        name = PureWindowsPath(written)  # which takes both kinds of slash
        namesakes = self._by_stem.get(annotations.stem.casefold(), []) if is_namesake else []
        candidates = namesakes or self._by_stem.get(name.stem.casefold(), [])
        as_written = annotations.parent / name.as_posix()
        if not candidates:
            return as_written if as_written.is_file() else None

        def fit(path: Path) -> tuple[bool, ...]:
            return (
                path.resolve() == as_written.resolve(),
                path.parent == annotations.parent,
                path.as_posix().endswith(f"/{name.as_posix()}"),
                split_of(path.parent, self.root) == split_of(annotations, self.root),
                path.name == name.name,
            )

        best = max(map(fit, candidates)) if len(candidates) > 1 else None
        if best and len(candidates := [path for path in candidates if fit(path) == best]) > 1:
            raise InputError(f"its image {written!r} could be any of {quoted(candidates)}")
        return candidates[0]

    def required(self, written: str, annotations: Path, is_namesake: bool = False) -> Path:
        if image := self.find(written, annotations, is_namesake):
            return image
        raise InputError(f"its image {written!r} is not in {self.root}")
