"""Write src/dentflow/radiomics/cube_surfaces.json. Needs PyRadiomics.

Marching cubes leaves choices open: how to join the crossings on an ambiguous face, and how to cut a
bent polygon into triangles. They change area and volume. For each corner pattern this lists all
valid surfaces, and keeps the one whose area and volume PyRadiomics reports for that cube.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
from radiomics import cShape

CORNERS = list(product((0, 1), repeat=3))  # bit i of a pattern is the corner (z, y, x) = CORNERS[i]
SPACINGS = np.array([[1, 1, 1], [1, 1.7, 2.9], [3.1, 1.3, 0.7]])
TARGET = Path(__file__).parent.parent / "src" / "dentflow" / "radiomics" / "cube_surfaces.json"


def faces():
    """Each face's corners, in one sense of rotation as seen from outside."""
    for axis, side in product(range(3), (0, 1)):
        ring = [tuple(np.roll([side, a, b], axis)) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
        yield ring if side else ring[::-1]


def face_joins(inside, ring):
    """The ways to lead from each crossing that enters the region to one that leaves it."""
    edges = list(zip(ring, ring[1:] + ring[:1], strict=True))
    entering = [tuple(np.add(a, b).tolist()) for a, b in edges if inside[b] > inside[a]]
    leaving = [tuple(np.add(a, b).tolist()) for a, b in edges if inside[b] < inside[a]]
    return [
        dict(zip(entering, order, strict=True))
        for order in sorted({*[tuple(leaving)], tuple(leaving[::-1])})
    ]


def loops(successor):
    while successor:
        loop = [min(successor)]
        while (following := successor.pop(loop[-1])) != loop[0]:
            loop.append(following)
        yield loop


def triangulations(polygon):
    if len(polygon) < 3:
        yield []
    for apex in range(1, len(polygon) - 1):
        halves = triangulations(polygon[: apex + 1]), triangulations(polygon[apex:])
        for left, right in product(*halves):
            yield [*left, (polygon[0], polygon[apex], polygon[-1]), *right]


def measures(triangles):
    points = np.reshape(triangles, (-1, 3, 3)) / 2
    for a, b, c in (np.moveaxis(points * spacing, 1, 0) for spacing in SPACINGS):
        yield np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
        yield (a * np.cross(b, c)).sum() / 6


def surface(pattern):
    inside = np.array([pattern >> bit & 1 for bit in range(8)], bool).reshape(2, 2, 2)
    wanted = [v for s in SPACINGS for v in cShape.calculate_coefficients(inside, s)[:2]]
    for joins in product(*(face_joins(inside, ring) for ring in faces())):
        successor = {start: end for join in joins for start, end in join.items()}
        for parts in product(*map(triangulations, loops(successor))):
            triangles = [triangle for part in parts for triangle in part]
            if np.allclose(list(measures(triangles)), wanted, rtol=1e-10):
                return triangles
    raise LookupError(f"no surface matches pattern {pattern}")


if __name__ == "__main__":
    # A triangle is nine digits: its three points, as (z, y, x) in half voxels.
    table = [" ".join("".join(map(str, np.ravel(t))) for t in surface(p)) for p in range(256)]
    TARGET.write_text(json.dumps(table, indent=0) + "\n")
