"""Fitting a prompt's sections into a tool's result, which would otherwise lose its end: the instructions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    heading: str
    items: Sequence[str]
    weight: int = 1
    """Its share of the room, when there is too little."""
    rest: str = ""
    """Where to find what was cut."""
    keeps_last: bool = False

    def render(self, room: float = float("inf")) -> str:
        note = f"(Shortened.{f' The rest is in {self.rest}.' * bool(self.rest)})"
        left, kept, is_cut = room - _size(self.heading + note) - 20, list[str](), False
        for item in reversed(self.items) if self.keeps_last else self.items:
            if is_cut := _size(item) > left:
                kept += [] if kept else [_clipped(item, left)]
                break
            kept.append(item)
            left -= _size(item) + 2
        kept += [note] if is_cut else []
        return "\n\n".join([f"## {self.heading}", *(reversed(kept) if self.keeps_last else kept)])


def fitted(sections: Sequence[Section], room: int) -> str:
    """What a short section leaves of its share goes to the long ones."""
    filled = [one for one in sections if any(one.items)]
    weights, texts = sum(one.weight for one in filled), {}
    for one in sorted(filled, key=lambda one: _size(one.render()) / one.weight):
        text = texts[one.heading] = one.render(room * one.weight / weights)
        room, weights = room - _size(text), weights - one.weight
    return "\n\n".join(texts[one.heading] for one in filled)


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False))


def _clipped(text: str, room: float) -> str:
    while text and _size(text) > room:
        text = text[: max(0, int(len(text) * room / _size(text)) - 1)]
    return f"{text}…"
