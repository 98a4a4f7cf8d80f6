"""A mask's marching-cubes surface, summarised without ever building the mesh.

Area and volume follow from how often, and where, each of the 256 corner patterns occurs.
Diameters need only the outermost points of each row. Points are counted in half voxels.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numba import njit

Array = np.ndarray
_NONE = 2**30


@cache
def _triangles() -> tuple[Array, Array, Array]:
    """For each triangle of each pattern: the pattern, the area vector, the volume seen from 0."""
    table = json.loads(Path(__file__).with_name("cube_surfaces.json").read_text(encoding="ascii"))
    listed = [(pattern, word) for pattern, line in enumerate(table) for word in line.split()]
    points = np.array([list(map(int, word)) for _, word in listed]).reshape(-1, 3, 3) / 2
    a, b, c = np.moveaxis(points, 1, 0)
    patterns = np.array([pattern for pattern, _ in listed])
    return patterns, np.cross(b - a, c - a) / 2, (a * np.cross(b, c)).sum(axis=1) / 6


@dataclass(frozen=True)
class Surface:
    counts: Array  # of each pattern
    places: Array  # the summed (z, y, x) of each pattern's cubes
    along_x: Array  # (least or greatest, z, y): the outermost x
    along_y: Array  # (least or greatest, z, x): the outermost y

    @classmethod
    def of(cls, padded: Array) -> "Surface":
        return cls(*_march(padded.view(np.uint8)))

    def area(self, spacing: Array) -> float:
        patterns, vectors, _ = _triangles()
        return self.counts[patterns] @ np.linalg.norm(vectors * spacing.prod() / spacing, axis=1)

    def volume(self, spacing: Array) -> float:
        patterns, vectors, own = _triangles()
        moved = (self.places[patterns] * vectors).sum() / 3
        return (self.counts[patterns] @ own + moved) * spacing.prod()

    def diameters(self, spacing: Array) -> tuple[float, float, float, float]:
        """The longest chord within a plane of one z, of one y and of one x; and in space."""
        z, y, x = spacing / 2
        by_y = np.ascontiguousarray(self.along_x.transpose(0, 2, 1))
        by_x = np.ascontiguousarray(self.along_y.transpose(0, 2, 1))
        in_z, corners_z = _widest_in_planes(self.along_x, y, x)
        in_y, corners_y = _widest_in_planes(by_y, z, x)
        in_x, _ = _widest_in_planes(by_x, z, y)
        # A corner of the convex hull is a corner in each plane through it.
        corners = corners_z & corners_y.transpose(0, 2, 1)
        _, at_z, at_y = np.nonzero(corners)
        points = np.column_stack([at_z * z, at_y * y, self.along_x[corners] * x])
        radii = np.linalg.norm(points - (points.min(axis=0) + points.max(axis=0)) / 2, axis=1)
        order = np.argsort(-radii)
        return in_z, in_y, in_x, _widest(points[order], radii[order])


@njit(cache=True, nogil=True)
def _march(mask: Array) -> tuple[Array, Array, Array, Array]:
    depth, height, width = mask.shape
    counts, places = np.zeros(256, np.int64), np.zeros((256, 3), np.int64)
    along_x = np.full((2, 2 * depth, 2 * height), _NONE, np.int32)
    along_y = np.full((2, 2 * depth, 2 * width), _NONE, np.int32)
    along_x[1], along_y[1] = -1, -1
    patterns = np.zeros(8 * (width // 8 + 1), np.uint8)
    eights, filled = patterns.view(np.int64), _filled_rows(mask)
    for z in range(depth - 1):
        for y in range(height - 1):
            if not (filled[z, y] | filled[z, y + 1] | filled[z + 1, y] | filled[z + 1, y + 1]):
                continue
            a, b, c, d = mask[z, y], mask[z, y + 1], mask[z + 1, y], mask[z + 1, y + 1]
            for x in range(width - 1):
                near = a[x] | b[x] << 2 | c[x] << 4 | d[x] << 6
                patterns[x] = near | (a[x + 1] | b[x + 1] << 2 | c[x + 1] << 4 | d[x + 1] << 6) << 1
            for block in range(len(eights)):
                if eights[block] == 0 or eights[block] == -1:  # wholly outside or inside
                    continue
                for x in range(8 * block, 8 * block + 8):
                    pattern = patterns[x]
                    if pattern == 0 or pattern == 255:
                        continue
                    counts[pattern] += 1
                    places[pattern, 0] += z
                    places[pattern, 1] += y
                    places[pattern, 2] += x
                    for corner in (1, 2, 4):  # the three edges from the cube's first corner
                        if (pattern ^ pattern >> corner) & 1:
                            at_z, at_y = 2 * z + (corner == 4), 2 * y + (corner == 2)
                            at_x = 2 * x + (corner == 1)
                            along_x[0, at_z, at_y] = min(along_x[0, at_z, at_y], at_x)
                            along_x[1, at_z, at_y] = max(along_x[1, at_z, at_y], at_x)
                            along_y[0, at_z, at_x] = min(along_y[0, at_z, at_x], at_y)
                            along_y[1, at_z, at_x] = max(along_y[1, at_z, at_x], at_y)
    return counts, places, along_x, along_y


@njit(cache=True, nogil=True)
def _filled_rows(mask: Array) -> Array:
    filled = np.empty(mask.shape[:2], np.uint8)
    for z, y in np.ndindex(filled.shape):
        seen = np.uint8(0)
        for x in range(mask.shape[2]):
            seen = np.uint8(seen | mask[z, y, x])
        filled[z, y] = seen
    return filled


@njit(cache=True, nogil=True)
def _widest_in_planes(ends: Array, row_size: float, end_size: float) -> tuple[float, Array]:
    """The longest chord in any plane of `ends` (side, plane, row), and each plane's hull."""
    _, planes, rows = ends.shape
    corners = np.zeros(ends.shape, np.bool_)
    row_of, end_of = np.empty(2 * rows, np.int64), np.empty(2 * rows, np.int64)
    widest = 0.0
    for plane in range(planes):
        top = 0
        for side in range(2):
            base, outward = top, 2 * side - 1
            for row in range(rows):
                if ends[1, plane, row] < 0:
                    continue
                end = ends[side, plane, row]
                while top - base >= 2:
                    rise = (end_of[top - 1] - end_of[top - 2]) * (row - row_of[top - 2])
                    line = (end - end_of[top - 2]) * (row_of[top - 1] - row_of[top - 2])
                    if outward * (rise - line) > 0:
                        break
                    top -= 1
                row_of[top], end_of[top] = row, end
                top += 1
            for at in range(base, top):
                corners[side, plane, row_of[at]] = True
        for one in range(top):
            for other in range(one):
                down = (row_of[one] - row_of[other]) * row_size
                across = (end_of[one] - end_of[other]) * end_size
                widest = max(widest, down * down + across * across)
    return np.sqrt(widest), corners


@njit(cache=True, nogil=True)
def _widest(points: Array, radii: Array) -> float:
    """The longest chord among points sorted by falling distance from one centre."""
    widest = 0.0
    for one in range(len(points)):
        for other in range(one):
            if (radii[one] + radii[other]) ** 2 <= widest:
                break
            chord = 0.0
            for axis in range(3):
                chord += (points[one, axis] - points[other, axis]) ** 2
            widest = max(widest, chord)
    return np.sqrt(widest)
