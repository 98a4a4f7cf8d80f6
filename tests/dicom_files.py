"""Generated DICOM files, for the tests of the readers."""

import numpy as np
import pydicom
from pydicom import uid

AXIAL = [1, 0, 0, 0, 1, 0]
SPACING = (0.3, 0.2, 0.4)  # (x, y, z); PixelSpacing lists y first
ORIGIN = (-3.0, 5.0, 10.0)
VOLUME = np.random.default_rng(0).integers(100, 2000, (8, 11, 13)).astype(np.uint16)


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def image(pixels, photometric="MONOCHROME2", bits=None, **tags):
    dataset = item(SOPClassUID=uid.CTImageStorage, Modality="CT", SeriesInstanceUID="1.2.3")
    dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    dataset.update({name: value for name, value in tags.items() if value is not None})
    return dataset


def save(path, dataset):
    dataset.save_as(path, enforce_file_format=True)
    return path


def position(number):
    return [*ORIGIN[:2], round(ORIGIN[2] + number * SPACING[2], 4)]


def slices(volume=VOLUME, of_slice=lambda number: {}, **tags):
    """A series. `of_slice` gives a slice's own tags, and a tag that is None is left out."""
    study = {
        **dict.fromkeys(["PatientID", "PatientName", "PatientBirthDate", "PatientSex"], ""),
        **dict.fromkeys(["StudyID", "StudyDate", "StudyTime", "AccessionNumber"], ""),
        "StudyInstanceUID": "1.2",
        "FrameOfReferenceUID": "1.2.9",
        "ImageOrientationPatient": AXIAL,
        "PixelSpacing": [SPACING[1], SPACING[0]],
        "SliceThickness": SPACING[2],
    }
    return [
        image(
            pixels,
            **study
            | {"ImagePositionPatient": position(number), "InstanceNumber": number + 1}
            | tags
            | of_slice(number),
        )
        for number, pixels in enumerate(volume)
    ]


def save_series(folder, datasets):
    folder.mkdir()
    names = np.random.default_rng(1).permutation(len(datasets))
    for name, dataset in zip(names, datasets, strict=True):
        save(folder / f"IM{name}", dataset)
    return folder


def lookup_table(entries, first=0):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [len(entries), first, 16])
    table.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [table]
