"""Input past a limit is refused before it takes memory or time."""

import gzip
import resource
import struct
import subprocess
import sys
import zlib

import nibabel
import numpy as np
import pydicom
import pytest
import tifffile

PROGRAM = """
import sys
from pathlib import Path
from dentflow.common.console import run_plainly
from dentflow.images.volume import read_scan
from dentflow.common.tables import read_user_table
path = Path(sys.argv[1])
run_plainly(lambda: read_user_table(path, []) if ".csv" in path.name else read_scan(path))
"""


def png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )


def dicom(path, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.CTImageStorage
    dataset.set_pixel_data(np.zeros((4, 4), np.uint16), "MONOCHROME2", 16)
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)


def nifti_2(path):
    header = nibabel.Nifti2Header()
    header.set_data_shape((3000, 3000, 3000))
    path.write_bytes(header.binaryblock + bytes(4))


HUGE = {
    "large.png": lambda path: path.write_bytes(png(10_000)),
    "vast.png": lambda path: path.write_bytes(png(500_000)),
    "wide.dcm": lambda path: dicom(path, Rows=60_000, Columns=60_000),
    "deep.dcm": lambda path: dicom(path, Rows=2000, Columns=2000, NumberOfFrames=2000),
    "wide.tif": lambda path: tifffile.imwrite(path, shape=(10_000, 10_000), dtype="u1"),
    "version-2.nii": nifti_2,
    "v.nrrd": lambda path: path.write_text(
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 3000 3000 3000\nendian: little\nencoding: "
        "raw\n\n"
    ),
    "long.csv": lambda path: path.write_text("a,b\n" * 1_100_000),
    "bomb.csv.gz": lambda path: path.write_bytes(gzip.compress(b"1" * 10**7) * 1000),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize("name", HUGE)
def test_a_quick_refusal_names_the_file_and_the_limit(tmp_path, name):
    HUGE[name](tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path / name],
        preexec_fn=capped,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert name in done.stderr and "limit" in done.stderr.replace(str(tmp_path), "")
