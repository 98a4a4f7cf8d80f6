"""The places of a graph's boxes and arrows, for a page to draw from top to bottom."""

from graphlib import TopologicalSorter
from typing import Any

_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 150, 26, 166, 62


def rule_graph(rules: list[str], edges: set[tuple[str, str]]) -> dict[str, Any]:
    """An arrow is left out where a longer path joins the same two rules."""
    parents = {rule: {first for first, second in edges if second == rule} for rule in rules}
    ancestors: dict[str, set[str]] = {}
    depth: dict[str, int] = {}
    for rule in TopologicalSorter(parents).static_order():
        implied = {above for parent in parents[rule] for above in ancestors[parent]}
        ancestors[rule] = implied | parents[rule]
        parents[rule] -= implied
        depth[rule] = 1 + max((depth[parent] for parent in parents[rule]), default=-1)
    rows = [
        [rule for rule in rules if depth[rule] == row] for row in range(max(depth.values()) + 1)
    ]
    width = _COLUMN * max(map(len, rows))
    centre: dict[str, float] = {}
    for row in rows:
        row.sort(
            key=lambda rule: sum(map(centre.__getitem__, parents[rule])) / (len(parents[rule]) or 1)
        )
        for place, rule in enumerate(row):
            centre[rule] = width * (place + 0.5) / len(row)
    return {
        "width": width,
        "height": _ROW * (len(rows) - 1) + _BOX_HEIGHT + 2,
        "box": (_BOX_WIDTH, _BOX_HEIGHT),
        "boxes": {rule: (centre[rule], 1 + _ROW * depth[rule]) for rule in rules},
        "arrows": [
            (
                centre[parent],
                1 + _ROW * depth[parent] + _BOX_HEIGHT,
                centre[rule],
                _ROW * depth[rule],
            )
            for rule in rules
            for parent in sorted(parents[rule])
        ],
    }
