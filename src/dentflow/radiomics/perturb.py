"""Small changes to a mask, such as two readers would make, and how well features bear them."""

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion

from dentflow.images.volume import as_3d
from dentflow.radiomics.region import bounding_box

PERTURBATIONS = ("grown", "shrunk", "shifted")


def perturb(mask: np.ndarray, how: str) -> np.ndarray:
    """By one voxel. A region of a single slice stays in its plane."""
    box = bounding_box(as_3d(mask))
    spread = [side.stop - side.start > 1 for side in box]
    window = tuple(
        slice(max(0, s.start - wide), s.stop + wide) for s, wide in zip(box, spread, strict=True)
    )
    part = as_3d(mask)[window] > 0
    flat = part.squeeze()
    if how == "shifted":
        changed = np.pad(flat, (1, 0))[tuple(slice(side) for side in flat.shape)]
    else:
        changed = binary_dilation(flat) if how == "grown" else binary_erosion(flat)
    result = np.zeros(mask.shape, np.uint8)
    as_3d(result)[window] = changed.reshape(part.shape)
    return result
