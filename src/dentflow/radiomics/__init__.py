"""Radiomic features with PyRadiomics' names and values."""

from dentflow.radiomics.api import extract
from dentflow.radiomics.region import UnusableMask

__all__ = ["UnusableMask", "extract"]
