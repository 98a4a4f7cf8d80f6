"""Derived images, under PyRadiomics' names."""

from collections.abc import Iterator

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.radiomics.parameters import Settings

Named = Iterator[tuple[str, np.ndarray]]
_LOG_LEAST_SIDE = 4


def derived_images(image: sitk.Image, kind: str, settings: Settings) -> Named:
    pixels = sitk.GetArrayViewFromImage(image)
    if kind == "Original":
        yield "original", pixels
    elif kind == "LoG":
        yield from _laplacians(image, settings)
    elif kind == "Wavelet":
        yield from _wavelets(pixels, settings)
    elif kind == "Gradient":
        gradient = sitk.GradientMagnitude(image, settings.gradientUseSpacing)
        yield "gradient", sitk.GetArrayViewFromImage(gradient)
    else:
        yield kind.lower(), _remapped(pixels.astype(float), kind)


def _remapped(pixels: np.ndarray, kind: str) -> np.ndarray:
    """A pointwise map that leaves the largest magnitude where it was."""
    size = np.abs(pixels)
    peak = size.max()
    if kind == "Square":
        return (1 / np.sqrt(peak) * pixels) ** 2
    if kind == "SquareRoot":
        return np.sign(pixels) * np.sqrt(size * peak)
    if kind == "Logarithm":
        return np.sign(pixels) * np.log(size + 1) * (peak / np.log(peak + 1))
    return np.exp(np.log(peak) / peak * pixels)


def _laplacians(image: sitk.Image, settings: Settings) -> Named:
    size, spacing = np.array(image.GetSize()), np.array(image.GetSpacing())
    for sigma in settings.sigma:
        if size.min() < _LOG_LEAST_SIDE or (size < np.ceil(sigma / spacing) + 1).any():
            raise InputError(
                f"an image of {image.GetSize()} voxels is too small for LoG sigma {sigma}"
            )
        filtered = sitk.LaplacianRecursiveGaussian(image, sigma, normalizeAcrossScale=True)
        yield (
            f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D",
            sitk.GetArrayViewFromImage(filtered),
        )


def _wavelets(pixels: np.ndarray, settings: Settings) -> Named:
    import pywt

    if settings.wavelet not in pywt.wavelist(kind="discrete"):
        raise InputError(f"wavelet: PyWavelets has no discrete wavelet {settings.wavelet!r}")
    flat_axis = settings.force2Ddimension if settings.force2D and pixels.ndim == 3 else None
    axes = [axis for axis in reversed(range(pixels.ndim)) if axis != flat_axis]
    window = tuple(slice(side) for side in pixels.shape)
    smooth = np.pad(pixels, [(0, side % 2) for side in pixels.shape], mode="wrap")

    def bands(data: np.ndarray, name: str) -> Named:
        """Depth first, so that only a few full-size bands exist at a time."""
        if len(name) == len(axes):
            yield name, data
            return
        ((low, high),) = pywt.swt(data, settings.wavelet, level=1, axis=axes[len(name)])
        yield from bands(low, name + "L")
        yield from bands(high, name + "H")

    for level in range(1 - settings.start_level, settings.level + 1):
        prefix = f"wavelet{level if level > 1 else ''}"
        for name, band in bands(smooth, ""):
            if "H" not in name:
                smooth = band
            elif level > 0:
                yield f"{prefix}-{name}", band[window]
    yield f"{prefix}-{'L' * len(axes)}", smooth[window]
