"""Radiomic features with PyRadiomics' names and values."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dentflow.radiomics.api import extract
    from dentflow.radiomics.region import UnusableMask

__all__ = ["UnusableMask", "extract"]


def __getattr__(name: str) -> Any:
    """On first use, so that reading a recipe imports neither numba nor SimpleITK."""
    if name not in __all__:
        raise AttributeError(f"module 'dentflow.radiomics' has no attribute {name!r}")
    from dentflow.radiomics.api import extract
    from dentflow.radiomics.region import UnusableMask

    return {"extract": extract, "UnusableMask": UnusableMask}[name]
