"""The real PyRadiomics, behind the engine's interface."""

import logging

import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.volume import as_3d
from dentflow.radiomics.parameters import CLASSES, RawParameters
from dentflow.radiomics.region import Region

_NARROW_INTEGERS = {sitk.sitkUInt8, sitk.sitkInt8, sitk.sitkUInt16, sitk.sitkInt16}


def pyradiomics_features(
    image: sitk.Image, mask: sitk.Image, raw: RawParameters
) -> dict[str, float]:
    try:
        from radiomics import featureextractor
    except ImportError:
        raise InputError(
            "`engine: pyradiomics` needs PyRadiomics. On Python 3.11: pip install numpy setuptools "
            "wheel && pip install --no-build-isolation pyradiomics==3.0.1"
        ) from None
    logging.getLogger("radiomics").setLevel(logging.ERROR)

    settings = {**(raw.get("setting") or {}), "label": 1, "additionalInfo": False}
    region = Region.of(as_3d(sitk.GetArrayViewFromImage(mask)).view(bool))
    region.check(settings.get("minimumROIDimensions", 2), settings.get("minimumROISize"))
    if image.GetDimension() == 2:
        settings["force2D"] = False  # it would drop an axis of the plane, and three directions
    if image.GetPixelID() in _NARROW_INTEGERS:
        # Under numpy 2, adding an integer bin width to the brightest pixel would overflow.
        settings["binWidth"] = float(settings.get("binWidth", 25))
    classes = dict(raw.get("featureClass") or dict.fromkeys(CLASSES))
    flat = settings.get("force2D") and region.mask.shape[settings.get("force2Ddimension", 0)] == 1
    if image.GetDimension() == 3 and not flat:
        classes.pop("shape2D", None)
    try:
        extractor = featureextractor.RadiomicsFeatureExtractor(
            {**raw, "setting": settings, "featureClass": classes}
        )
        return {name: float(value) for name, value in extractor.execute(image, mask).items()}
    except Exception as error:  # its schema checker and its extractor raise unrelated types
        raise InputError(f"PyRadiomics failed: {error}") from error
