"""DICOM radiographs, volumes and segmentations. Imported only when a file is DICOM."""
