"""The Elixir code inside a `~H` template."""

import re

MARKUP = re.compile(
    rb"""
      <%!--.*?(?:--%>|\Z) | <!--.*?(?:-->|\Z) | <%[#%].*?(?:%>|\Z)
    | <%=?(?P<embedded>.*?)(?:%>|\Z)
    | <(?P<component>[A-Z][\w.]*\.[a-z_]\w*)
    | (?P<raw></?(?:script|style)\b)
    | (?<=[\w-])="[^"<>]*"
    | (?P<brace>\{)
    """,
    re.DOTALL | re.VERBOSE,
)
BRACE = re.compile(rb"[{}]")


def code_in(template: bytes) -> bytes:
    """Its expressions and remote components as statements, each on the line where it stood."""
    code, copied, position, in_raw_text = bytearray(), 0, 0, False
    while match := MARKUP.search(template, position):
        position = match.end()
        if match.lastgroup == "raw":
            in_raw_text = b"/" not in match[0]
            continue
        if match.lastgroup == "brace" and not in_raw_text:
            start = position
            end = position = _closing_brace(template, position)
        elif match.lastgroup in ("embedded", "component"):
            start, end = match.span(match.lastgroup)
        else:
            continue
        code += b"\n" * template.count(b"\n", copied, start) or (b";" if code else b"")
        code += template[start:end]
        copied = end
    return bytes(code)


def _closing_brace(template: bytes, start: int) -> int:
    depth = 1
    for brace in BRACE.finditer(template, start):
        depth += 1 if brace[0] == b"{" else -1
        if not depth:
            return brace.start()
    return len(template)
