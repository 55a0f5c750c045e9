"""Lines as rustfmt breaks them by default, for Rust's templates, which must work without Rust installed."""

from collections.abc import Sequence

_MAX_WIDTH = 100
_ARGUMENTS_WIDTH = 60
_LITERAL_WIDTH = 18
_STEP = "    "


def call(opening: str, arguments: Sequence[str], closing: str) -> str:
    """Lay out a call. `opening` starts with the line's indentation."""
    joined = ", ".join(arguments)
    width = len(opening + joined + closing)
    if width <= _MAX_WIDTH and (len(joined) <= _ARGUMENTS_WIDTH or len(arguments) == 1):
        return opening + joined + closing
    indent = _indent_of(opening)
    return "\n".join([opening, *(f"{indent}{_STEP}{argument}," for argument in arguments), indent + closing])


def literal(opening: str, members: Sequence[Sequence[str]], closing: str = "") -> str:
    """Lay out a struct literal. A member is (name), (name, value) or (name, `f(`, *arguments, `)`)."""
    joined = ", ".join(map(_on_one_line, members))
    if len(joined) <= _LITERAL_WIDTH:
        return f"{opening} {{ {joined} }}{closing}"
    indent = _indent_of(opening)
    lines = [_member(member, indent + _STEP) for member in members]
    return "\n".join([f"{opening} {{", *lines, f"{indent}}}{closing}"])


def _on_one_line(member: Sequence[str]) -> str:
    name, *value = member
    return f"{name}: {value[0]}{', '.join(value[1:-1])}{value[-1]}" if value[1:] else ": ".join(member)


def _member(member: Sequence[str], indent: str) -> str:
    name, *value = member
    if value[1:]:
        return call(f"{indent}{name}: {value[0]}", value[1:-1], f"{value[-1]},")
    line = f"{indent}{_on_one_line(member)},"
    return line if len(line) <= _MAX_WIDTH else line.replace(".", f"\n{indent}{_STEP}.", 1)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
