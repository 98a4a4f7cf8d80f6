"""Keypoints of a thumbnail, and the test of whether two thumbnails show one picture."""

from dataclasses import dataclass

import cv2
import numpy as np

_KEYPOINTS = 300
_RATIO = 0.85
_LEAST_INLIERS = 8
_INLIER_PIXELS = 2.5
_LEAST_OVERLAP = 0.25
_MOST_STRETCH, _MOST_ZOOM = 2.5, 4
_BLANK_MARGIN = np.ones((13, 13), np.uint8)
# A mirror image's SIFT descriptor has its rows, and its directions, in the other order.
MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class Keypoints:
    places: np.ndarray
    descriptors: np.ndarray  # bytes, the strongest keypoint first


def find_keypoints(thumbnail: np.ndarray) -> Keypoints:
    even = cv2.createCLAHE(3.0, (4, 4)).apply(thumbnail)
    sift = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.01)
    points, descriptors = sift.detectAndCompute(even, None)
    if descriptors is None:
        return Keypoints(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8))
    order = sorted(
        range(len(points)), key=lambda i: (-points[i].response, points[i].pt, points[i].angle)
    )
    places = np.array([point.pt for point in points], np.float32)
    return Keypoints(places[order], descriptors[order].astype(np.uint8))


def unit_descriptors(descriptors: np.ndarray) -> np.ndarray:
    """RootSIFT: their dot product is then the Hellinger kernel."""
    values = descriptors.astype(np.float32)
    return np.sqrt(values / values.sum(axis=1, keepdims=True).clip(1))


def alignment(first: Keypoints, second: Keypoints) -> np.ndarray | None:
    """The affine map from the first picture to the second, if their keypoints agree on one."""
    if min(len(first.places), len(second.places)) < _LEAST_INLIERS:
        return None
    descriptors, other = unit_descriptors(first.descriptors), unit_descriptors(second.descriptors)
    best, most = None, _LEAST_INLIERS - 1
    for view in (descriptors, descriptors[:, MIRRORED]):
        likeness, rows = view @ other.T, np.arange(len(descriptors))
        nearest = likeness.argmax(axis=1)
        top = likeness[rows, nearest]
        mutual = top >= likeness.max(axis=0)[nearest]
        likeness[rows, nearest] = 0
        clear = mutual & (1 - top < _RATIO**2 * (1 - likeness.max(axis=1)))
        if clear.sum() <= most:
            continue
        matrix, inliers = cv2.estimateAffine2D(
            first.places[clear],
            second.places[nearest[clear]],
            ransacReprojThreshold=_INLIER_PIXELS,
            maxIters=300,
        )
        if matrix is not None and inliers.sum() > most and _is_plausible(matrix):
            best, most = matrix, inliers.sum()
    return best


def agreement(first: np.ndarray, second: np.ndarray, matrix: np.ndarray) -> float:
    """The correlation of the signs of fine texture, where the aligned pictures both have any.

    Each pixel counts alike, so a shared ruler or logo weighs only as much as its area, and blank
    borders not at all.
    """
    if abs(np.linalg.det(matrix[:, :2])) > 1:  # compare at the coarser one's scale
        first, second, matrix = second, first, cv2.invertAffineTransform(matrix)
    moved = cv2.warpAffine(first, matrix, second.shape[::-1])
    textured = [_textured(picture) for picture in (moved, second)]
    shared = textured[0] & textured[1]
    if shared.sum() < _LEAST_OVERLAP * max(textured[1].sum(), second.size / 4):
        return 0.0
    same = _is_brighter_than_around(moved) == _is_brighter_than_around(second)
    return float(2 * same[shared].mean() - 1)


def _is_plausible(matrix: np.ndarray) -> bool:
    if not np.isfinite(matrix).all():
        return False
    long, short = np.linalg.svd(matrix[:, :2], compute_uv=False)
    return bool(long < _MOST_STRETCH * short and short > 1 / _MOST_ZOOM and long < _MOST_ZOOM)


def _textured(picture: np.ndarray) -> np.ndarray:
    flat = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) <= 1
    return cv2.dilate(flat.view(np.uint8), _BLANK_MARGIN) == 0


def _is_brighter_than_around(picture: np.ndarray) -> np.ndarray:
    values = picture.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 1.2) > cv2.GaussianBlur(values, (0, 0), 2.4)
