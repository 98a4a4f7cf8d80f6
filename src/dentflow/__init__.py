"""Leakage-free, patient-level studies on dental radiographs and CBCT."""

__version__ = "0.2.0"
