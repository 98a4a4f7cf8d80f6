"""The classes that a tree of folders gives its images."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import column_key

_SPLIT = (
    r"(\d+_?)?((ex|in)ternal_?)?(train(ing)?|val(id(ation)?)?|trainval|test(ing)?|dev|eval(uation)?"
    r"|hold_?out|fold|split)(_?(set|data|images))?_?\d*"
)
_CONTAINER = r"images?|imgs?|data(set)?|files|raw|dicoms?|png|jpe?g|radiographs?|x_?rays?"
_DRAWINGS = r"masks?|labels?|annotations?|segmentations?"
_CLUTTER = (".", "__MACOSX")
Folders = dict[Path, tuple[str, ...]]  # for each image, the folders that lead to it


def classes_from_folders(
    root: Path, patients: Mapping[Path, str], class_level: int | None
) -> tuple[dict[Path, str], list[str]]:
    """Return the class of each image that has one, and notes. `patients` lists the images."""
    folders = {
        path: path.relative_to(root).parent.parts
        for path in patients
        if not _is_drawing(path, root)
    }
    splits: list[str] = []
    if class_level:
        folders = {path: names[class_level - 1 :] for path, names in folders.items()}
    else:
        folders, splits = _below_wrappers(root, folders)
    folders = {path: names for path, names in folders.items() if names}
    if not folders:
        where = f"lie directly in {quoted(splits)}" if splits else "are in no class folder"
        seen = f"Its {len(patients)} images {where}" if patients else "It holds no radiographs"
        raise InputError(
            f"{root}: a study needs class folders (one folder for each class), or a manifest.csv "
            f"with the columns image, patient_id and label. {seen}."
        )
    if not class_level:
        _refuse_unclear_levels(root, folders, patients)
    note = f"The folders {quoted(splits)} are no classes; dentflow splits by patient itself."
    return {path: names[0] for path, names in folders.items()}, [note] if splits else []


def left_out(
    root: Path, radiographs: Collection[Path], listed: Collection[Path]
) -> Iterator[tuple[Path, str]]:
    """Each file that is not listed, with the reason. What a system leaves behind is passed over."""
    for path in sorted(root.rglob("*")):
        in_clutter = any(name.startswith(_CLUTTER) for name in path.relative_to(root).parent.parts)
        if path in listed or in_clutter or path.name.startswith(("._", ".DS_Store")):
            continue
        if path in radiographs:
            is_drawing = _is_drawing(path, root)
            yield path, "it is among masks or labels" if is_drawing else "it is in no class folder"
        elif not path.is_dir():
            yield path, "it is hidden, or no radiograph in a format that dentflow reads"
        elif path.is_symlink() and not any(path in image.parents for image in listed):
            yield path, "it is a link to a folder"


def _is_named(pattern: str, folder: str) -> bool:
    return bool(re.fullmatch(pattern, column_key(folder)))


def _is_drawing(path: Path, root: Path) -> bool:
    return any(_is_named(_DRAWINGS, name) for name in path.relative_to(root).parent.parts)


def _below_wrappers(root: Path, folders: Folders) -> tuple[Folders, list[str]]:
    """Go down through the folders of a split, and through one that holds everything."""
    passed: list[str] = []
    while outer := sorted({names[0] for names in folders.values() if names}):
        splits = [name for name in outer if _is_named(_SPLIT, name)]
        is_nested = any(len(names) > 1 for names in folders.values())
        if splits == outer:
            passed += splits
        elif len(splits) > 1 or (splits and is_nested):  # `test` and `control` can be classes
            raise InputError(
                f"{root} has the folders {quoted(splits)} of a split beside "
                f"{quoted(name for name in outer if name not in splits)}; "
                "say with --class-level which level of folders names the classes"
            )
        elif len(outer) > 1 or not (is_nested or _is_named(_CONTAINER, outer[0])):
            break
        folders = {path: names[1:] for path, names in folders.items()}
    return folders, passed


def _refuse_unclear_levels(root: Path, folders: Folders, patients: Mapping[Path, str]) -> None:
    outer = sorted({names[0] for names in folders.values()})
    if len(outer) > 1 and all(names[0] == patients[path] for path, names in folders.items()):
        raise InputError(
            f"the folders {quoted(outer)} in {root} are patients, not classes; write a "
            "manifest.csv, or say with --class-level which level of folders names the classes"
        )
    # Either level of north/caries and south/caries could be the class.
    parents: dict[str, set[str]] = {}
    for path, names in folders.items():
        if len(names) > 1 and not (patients[path] and patients[path] in names[1]):
            parents.setdefault(names[1], set()).add(names[0])
    inner = sorted(name for name in parents if not _is_named(f"{_SPLIT}|{_CONTAINER}", name))
    shared = [name for name in inner if len(parents[name]) > 1]
    if len(inner) > 1 and 2 * len(shared) >= len(inner):
        path, names = next(iter(folders.items()))
        level = len(path.relative_to(root).parent.parts) - len(names) + 1
        raise InputError(
            f"in {root}, the classes could be the folders {quoted(outer)} (--class-level {level}) "
            f"or those inside them, {quoted(inner)} (--class-level {level + 1}); choose one"
        )
