"""NRRD and MetaImage files. ITK ignores their units, and gives 1 mm where they state no size."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.grid import UNSIZED, axes_of, place
from dentflow.images.itk import open_with_itk, read_with_itk

_MILLIMETRES = {
    unit: size
    for size, units in {
        1000: ("m", "meter", "metre"),
        10: ("cm", "centimeter", "centimetre"),
        1: ("mm", "millimeter", "millimetre", "", "?", "unknown"),
        1e-3: ("um", "µm", "μm", "micron", "micrometer", "micrometre"),
        1e-6: ("nm", "nanometer", "nanometre"),
    }.items()
    for unit in units
}


def read_nrrd(path: Path) -> sitk.Image:
    image = read_with_itk(open_with_itk(path))
    fields = _header(path, ": ", ends_at=(b"\n", b"\r\n"))
    steps = re.findall(r"\([^)]*\)", fields.get("spacedirections", ""))
    steps = steps or fields.get("spacings", "").split()
    if sum("nan" not in step.lower() for step in steps) < image.GetDimension():
        image[UNSIZED] = "it has neither `space directions` nor `spacings` for each axis"
    if "spaceunits" in fields:
        return _in_millimetres(image, re.findall(r'"([^"]*)"', fields["spaceunits"]))
    units = re.findall(r'"([^"]*)"', fields.get("units", ""))
    spatial = [unit for unit, step in zip(units, steps, strict=False) if step.lower() != "nan"]
    return _in_millimetres(image, spatial)


def read_metaimage(path: Path) -> sitk.Image:
    image = read_with_itk(open_with_itk(path))
    fields = _header(path, "=", ends_at=(b"ElementDataFile",))
    slope = float(fields.get("elementtointensityfunctionslope", 1))
    offset = float(fields.get("elementtointensityfunctionoffset", 0))
    if (slope, offset) != (1, 0):
        image = sitk.Cast(image, sitk.sitkFloat64) * slope + offset
    if not fields.keys() & {"elementspacing", "elementsize"}:
        image[UNSIZED] = "it has no ElementSpacing"
    return _in_millimetres(image, [fields.get("distanceunits", "")] * image.GetDimension())


def _header(path: Path, separator: str, ends_at: tuple[bytes, ...]) -> dict[str, str]:
    """The fields, under their names in lower case and without spaces."""
    with path.open("rb") as file:
        lines = takewhile(lambda line: not line.lstrip(b" \t").startswith(ends_at), file)
        pairs = [line.decode(errors="replace").partition(separator) for line in lines]
    return {"".join(name.lower().split()): value.strip() for name, _, value in pairs}


def _in_millimetres(image: sitk.Image, units: list[str]) -> sitk.Image:
    sizes = [_MILLIMETRES.get(unit.lower().removesuffix("s") or unit, 0) for unit in units]
    if not all(sizes):
        image[UNSIZED] = f"its unit {units[sizes.index(0)]!r} is no known length"
        return image
    if set(sizes) <= {1}:
        return image
    if len(sizes) < image.GetDimension():
        raise InputError("it gives a unit for only some of its axes")
    scale = np.array(sizes[: image.GetDimension()])
    return place(image, scale[:, None] * axes_of(image), scale * image.GetOrigin())
