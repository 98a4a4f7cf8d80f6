"""The places of a graph's boxes and arrows, for a page to draw from top to bottom."""

from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import mean
from typing import Any

_BOX_WIDTH, _BOX_HEIGHT, _GAP, _ROW = 150, 26, 18, 62
Node = tuple[str, ...]  # a rule, or the place where an arrow between two rules crosses a row


def rule_graph(rules: list[str], edges: set[tuple[str, str]]) -> dict[str, Any]:
    """An arrow is left out where a longer path joins the same two rules."""
    parents = {rule: {first for first, second in edges if second == rule} for rule in rules}
    ancestors: dict[str, set[str]] = {}
    depth: dict[Node, int] = {}
    paths = []
    for rule in TopologicalSorter({r: sorted(parents[r]) for r in rules}).static_order():
        implied = {above for parent in parents[rule] for above in ancestors[parent]}
        ancestors[rule] = implied | parents[rule]
        depth[rule,] = 1 + max((depth[parent,] for parent in parents[rule]), default=-1)
        for parent in sorted(parents[rule] - implied):
            rows = range(depth[parent,] + 1, depth[rule,])
            crossings: dict[Node, int] = {(parent, rule, str(row)): row for row in rows}
            depth |= crossings
            paths.append([(parent,), *crossings, (rule,)])
    centre, width = _place(depth, paths)
    top = {node: 1 + _ROW * row for node, row in depth.items()}
    return {
        "width": width,
        "height": max(top.values()) + _BOX_HEIGHT + 1,
        "box": (_BOX_WIDTH, _BOX_HEIGHT),
        "boxes": {rule: (centre[rule,], top[rule,]) for rule in rules},
        "arrows": [[(centre[node], top[node]) for node in path] for path in paths],
    }


def _place(depth: dict[Node, int], paths: list[list[Node]]) -> tuple[dict[Node, float], int]:
    """Each node near those that lead to it, and no arrow behind a box."""
    above = defaultdict(list)
    for first, second in (pair for path in paths for pair in pairwise(path)):
        above[second].append(first)
    widths = {node: _GAP + (_BOX_WIDTH if len(node) == 1 else 0) for node in depth}
    rows = [[n for n in depth if depth[n] == row] for row in range(max(depth.values()) + 1)]
    width = max(sum(widths[node] for node in row) for row in rows)
    centre: dict[Node, float] = {}
    for row in rows:
        left = (width - sum(widths[node] for node in row)) / 2
        for node in sorted(row, key=lambda node: mean([centre[n] for n in above[node]] or [0])):
            centre[node] = left + widths[node] / 2
            left += widths[node]
    return centre, width
