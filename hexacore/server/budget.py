"""Cutting a result down to fit an agent's context. Lists come worst first, so their ends are cut."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from hexacore.models.text import sendable

# 10,000 tokens at three characters each: paths and code run shorter than prose's four.
MAX_CHARS = 30_000
_SHORTEST_TEXT = 300
# Four is every check there is, and none of those may vanish.
_WHOLE_LIST = 4


def compact(value: Any) -> str:
    return sendable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def fit(result: dict[str, Any]) -> dict[str, Any]:
    """Cut the heaviest part until the whole fits. `totals` has the full length of each list that was cut."""
    totals = _cut_oversized_lists(result)
    while (excess := len(compact(result)) - MAX_CHARS) > 0:
        parts = list(_cuttable_parts(result, ""))
        if not parts:
            break
        size, path, parent, key = max(parts, key=lambda part: part[0])
        value = parent[key]
        keep = max(1, min(len(value) - 1, int(len(value) * max(0.5, 1 - excess / size))))
        if isinstance(value, list):
            totals.setdefault(path, len(value))
            parent[key] = value[:keep]
        else:
            parent[key] = value[: max(keep, _SHORTEST_TEXT) - 1] + "…"
        result |= {"truncated": True, "totals": totals}
    return result


def _cut_oversized_lists(result: dict[str, Any]) -> dict[str, int]:
    """Cut each list where it fills a result by itself, and return the full lengths of those that were cut.

    This comes first, because thousands of findings are slow to measure again and again.
    """
    totals = {}
    for key, value in result.items():
        if isinstance(value, list) and len(value) > _WHOLE_LIST:
            sizes = accumulate(len(compact(item)) for item in value)
            if keep := next((count for count, size in enumerate(sizes, 1) if size > MAX_CHARS), None):
                totals[key], result[key] = len(value), value[: max(keep, _WHOLE_LIST + 1)]
    return totals


def _cuttable_parts(node: Any, path: str) -> Iterator[tuple[int, str, Any, Any]]:
    """Yield the size, path, parent and key of each long text and list. Only short lists are entered."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, value in children:
        here = f"{path}.{key}".lstrip(".")
        if isinstance(value, str) and len(value) > _SHORTEST_TEXT:
            yield len(value), here, node, key
        elif isinstance(value, list) and len(value) > _WHOLE_LIST:
            yield len(compact(value)), here, node, key
        elif here != "totals":
            yield from _cuttable_parts(value, here)
