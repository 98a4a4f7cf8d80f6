"""Which paths are volumes, and which files a volume is made of."""

from pathlib import Path

NIFTI_SUFFIXES = (".nii", ".nii.gz")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
VOLUME_SUFFIXES = (*NIFTI_SUFFIXES, *NRRD_SUFFIXES, ".mha", ".mhd")
_PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp"),
    *(".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx"),
)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEADER_SUFFIXES = (".nhdr", ".mhd")


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM" or path.suffix.lower() == ".dcm"


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def is_volume(path: Path) -> bool:
    if path.is_dir() or path.name.lower().endswith(VOLUME_SUFFIXES):
        return True
    if not path.is_file() or not is_dicom(path):
        return False
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        return int(header.get("NumberOfFrames") or 1) > 1
    except Exception:  # the reader will name the damage
        return False


def find_radiographs(folder: Path) -> list[Path]:
    """Pictures and DICOM files at any depth, hidden ones aside."""
    return [
        path
        for path in visible_files(folder)
        if path.suffix.lower() in _PICTURE_SUFFIXES or is_dicom(path)
    ]


def visible_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__MACOSX", "DICOMDIR"))
            for part in path.relative_to(folder).parts
        )
    ]


def parts_of(path: Path) -> list[Path]:
    """The files of a series, or a header with the data beside it."""
    if path.is_dir():
        return sorted(path.iterdir())
    if path.suffix.lower() in _HEADER_SUFFIXES and path.exists():
        return sorted(
            part for part in path.parent.iterdir() if part.name.startswith(f"{path.stem}.")
        )
    return [path]
