"""Parsing architecture decision records as adr-tools, MADR and people write them, in English or Spanish.

Front matter is read by pattern: MADR's own `status: superseded by [ADR-5](…)` is often not valid YAML.
"""

import re
from dataclasses import dataclass
from itertools import islice

from hexacore.parsers.markdown import split_front_matter
from hexacore.parsers.splicing import line_end_of

_STATUS = r"(?:status|estado|estatus)"
_FIELD = (
    r"(?im)^\ufeff?[ \t>|*_+#-]{{0,10}}{name}[*_ \t]{{0,20}}[:|][*_]{{0,2}}[ \t]{{0,20}}"
    r"(?P<value>[^\s|][^\r\n|]*)"
)
_STATUS_LINE = re.compile(_FIELD.format(name=_STATUS))
_STATUS_SECTION = re.compile(
    rf"(?im)^(?:#{{1,6}}[ \t]+{_STATUS}:?[ \t#]*|{_STATUS}[ \t]*\r?\n[-=]{{3,}}|\*\*{_STATUS}:?\*\*:?)"
    r"[ \t]*\r?$\s*+(?P<all>(?P<value>[^\r\n#]*)(?>(?:\r?\n(?!#|[^\r\n]+\r?\n[-=]{3})[^\r\n]*)*))"
)
_DATE = re.compile(_FIELD.format(name="(?:date|fecha)"))
_TITLE = re.compile(r"(?m)^\ufeff?(?:#[ \t\xa0]+([^\r\n]+)|([^\r\n]+)\r?\n={3,}[ \t]*)(?=\r?$)")
_NUMBERING = re.compile(
    r"(?i)^\[?(?:adr[-_ #]*\d+\]?[.:\s\u2013\u2014-]*|\d+(?:[.:]|\s[\u2013\u2014-])\s+|0\d+\s+)"
)
# Not in the title of a record that is linked to, and not a template's `Superseded by: none`.
_SUPERSEDED = re.compile(
    r"(?im)^[^\w\r\n]*+[^\[\r\n]*?\b(?:super[sc]eded|replaced|(?:reemplaza|sustitui|supera)d[ao])\b"
    r"(?! (?:by|por)[*_]*:[^\w\r\n]*+(?:none|n/?a|nothing|ningun[ao])?[^\w\r\n]*+\r?$)([^\r\n]*)"
)
_SUPERSEDES = re.compile(r"(?im)^[ \t*_+-]{0,10}(?:super[sc]edes|(?:reemplaza|sustituye) al?)\b([^\r\n]*)")
_LINK = re.compile(r"\]\(<?([^()<>\r\n]{1,300})>?\)\W*$")
_STATUSES = {
    "accepted": r"accepted|approved|(?:acepta|aproba)d[ao]|vigente",
    "proposed": r"proposed|draft|propuest[ao]|borrador",
    "rejected": r"rejected|rechazad[ao]",
    "deprecated": r"deprecated|obsolete|obsolet[ao]",
}
_NEGATED = re.compile(
    r"\b(?:(?:not|never|to be|no|nunca)\s+(?:(?:yet|longer|been|ha sido|fue)\s+){0,2}|un|dis|des)"
    rf"(?:{'|'.join(_STATUSES.values())})"
)


@dataclass(frozen=True)
class AdrReference:
    """A mention of another record."""

    file_name: str | None
    number: int | None


@dataclass(frozen=True)
class Adr:
    title: str | None
    status: str
    date: str | None
    superseded_by: AdrReference | None
    supersedes: list[AdrReference]


def parse_adr(text: str) -> Adr:
    front, body = split_front_matter(text)
    stated = "\n".join(match.groupdict().get("all") or match["value"] for match in _statuses(text))
    own = _SUPERSEDES.sub("", stated)
    superseded = _SUPERSEDED.search(own)
    date = _DATE.search(text)
    day = date and re.search(r"\d{4}-\d\d-\d\d", date["value"])
    head = front + body.partition("\n## ")[0]
    return Adr(
        title=_title(front, body),
        status="superseded" if superseded else _status_named(own if own.strip() else stated),
        date=day[0] if day else None,
        superseded_by=_reference(superseded[1]) if superseded else None,
        supersedes=list(filter(None, map(_reference, _SUPERSEDES.findall(f"{head}\n{stated}")))),
    )


def mark_superseded(text: str, successor_id: str, link: str) -> str:
    """Return the record with its status replaced. It keeps its style and its line ends."""
    newline = line_end_of(text)
    body_start = len(text) - len(split_front_matter(text)[1])
    status = f"Superseded by {link}"
    if not (places := _statuses(text)):
        title = _TITLE.search(text[body_start:])
        at = body_start + title.end() if title else len(text.rstrip())
        return f"{text[:at]}{newline * 2}Status: {status}{text[at:]}"
    for match in reversed(places):
        start, value = match.start("value"), match["value"].rstrip()
        if start < body_start:
            new = f'"superseded by {successor_id}"'
        elif "all" in match.groupdict() and (_status_named(value) not in _STATUSES or len(value) > 40):
            new = f"{status}{newline * 2}{value}"
        else:
            new = status
        text = text[:start] + new + text[start + len(value) :]
    return text


def _statuses(text: str) -> list[re.Match[str]]:
    """Find where the status is given: in the front matter, and in a section or else a line of the body."""
    body_start = len(text) - len(split_front_matter(text)[1])
    in_front = _STATUS_LINE.search(text, 0, body_start)
    in_body = _outside_code(_STATUS_SECTION, text, body_start)
    if in_body is None and (line := _outside_code(_STATUS_LINE, text, body_start)):
        # Further down, `status: 404` is more likely to be an example.
        is_known = _status_named(line["value"]) in _STATUSES or _SUPERSEDED.search(line["value"])
        if "\n## " not in text[body_start : line.start()] or (is_known and not in_front):
            in_body = line
    return [match for match in (in_front, in_body) if match]


def _outside_code(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    matches = islice(pattern.finditer(text, start), 20)
    return next((match for match in matches if text.count("\n```", 0, match.start()) % 2 == 0), None)


def _status_named(text: str) -> str:
    text = re.sub(r"~~[^~]*~~", "", text[:1_000]).lower()
    # A log such as "Proposed in May, accepted in June" ends with today's status.
    said = _NEGATED.sub("", text.split("](")[0].split("[")[0] or text)
    found = [(match.start(), name) for name, words in _STATUSES.items() for match in re.finditer(words, said)]
    word = re.search(r"[^\W\d_]{2,20}(?: [^\W\d_]{2,20})?", text)
    return max(found)[1] if found else word[0] if word else "unknown"


def _title(front: str, body: str) -> str | None:
    if heading := _TITLE.search(body):
        title = re.sub(r"\\([^\w\s]|_)", r"\1", (heading[1] or heading[2]).strip())
    elif named := re.search(r"(?im)^title:(.+)", front):
        title = named[1].strip().strip("\"'")
    else:
        return None
    return _NUMBERING.sub("", title) or None


def _reference(text: str) -> AdrReference | None:
    link = _LINK.search(text[-400:])
    name = link[1].rpartition("/")[2] if link else None
    number = re.search(r"(?i)(?:adr[-_ #]*|^\W*(?:by|por)?\W*)(\d{1,6})\b(?!-\d)", text[:200])
    return AdrReference(name, int(number[1]) if number else None) if name or number else None
