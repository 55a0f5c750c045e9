"""Fitting a prompt's sections into a tool's result, which would otherwise lose its end: the instructions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class PromptSection:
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


def fitted(sections: Sequence[PromptSection], room: int) -> str:
    """Return the sections within `room`. What a short one leaves of its share goes to the long ones."""
    filled = [section for section in sections if any(section.items)]
    weights, texts = sum(section.weight for section in filled), {}
    for section in sorted(filled, key=lambda section: _size(section.render()) / section.weight):
        text = texts[section.heading] = section.render(room * section.weight / weights)
        room, weights = room - _size(text), weights - section.weight
    return "\n\n".join(texts[section.heading] for section in filled)


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False))


def _clipped(text: str, room: float) -> str:
    while text and _size(text) > room:
        text = text[: max(0, int(len(text) * room / _size(text)) - 1)]
    return f"{text}…"
