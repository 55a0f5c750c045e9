"""Choosing among files that declare the same name."""

from collections.abc import Sequence


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many leading segments two paths or names have in common."""
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def nearness(path: str, other: str) -> tuple[int, int]:
    """Greater for a path that shares more folders with this one, then for one that is less deep."""
    return shared_start(path.split("/"), other.split("/")), -other.count("/")
