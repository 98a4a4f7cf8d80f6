"""Leakage-free, patient-level studies on dental radiographs and CBCT."""
