"""The commands `arch`, `baseline` and `graph`, with the audit's SARIF and the pictures of the slices."""

import argparse
import gc
import json
import math
import re
from itertools import pairwise
from typing import Any, NamedTuple

from hexacore.cli.command import CliCommand, arguments_for, option, tool_command, with_help
from hexacore.cli.session import FINE, Session, exit_code
from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.tools.audit import check_architecture, dependency_graph, record_baseline, write_baseline
from hexacore.tools.spec import Tool
from hexacore.workspace.paths import Workspace

_COLOURS = {"error": "#d32f2f", "warning": "#e69500", None: "#8a94a0"}
_EMPTY = "No slices: run hexacore arch"
_HEIGHT, _MARGIN = 44, 24


def _call_without_gc(session: Session, tool: Tool, arguments: dict[str, Any]) -> Result:
    # The process ends with this call, and nearly all that an audit allocates lives until then.
    gc.disable()
    try:
        return session.call(tool, arguments)
    finally:
        gc.freeze()
        gc.enable()


def _print_json(document: dict[str, Any]) -> None:
    """Print one violation or edge a line, which suits grep and is several times as fast as `indent`."""

    def written(value: Any) -> str:
        if value and isinstance(value, list) and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    print("{\n" + ",\n".join(f'  "{key}": {written(value)}' for key, value in document.items()) + "\n}")


def _arch(session: Session, parsed: argparse.Namespace) -> int:
    if parsed.write_baseline and parsed.path:
        raise HexaCoreError("The baseline is for the whole workspace; leave the path out.")
    tool = write_baseline if parsed.write_baseline else check_architecture
    result = _call_without_gc(session, tool, arguments_for(tool, parsed))
    if parsed.format is None and session.readable:
        return session.show(result)
    if parsed.format == "sarif":
        print(_sarif(session.context.workspace, result.to_json()))
    else:
        _print_json(result.to_json())
    return exit_code(result)


def _sarif(workspace: Workspace, result: dict[str, Any]) -> str:
    from hexacore.cli.sarif import SarifLog
    from hexacore.models.audit import Violation

    log = SarifLog(workspace, {})
    for violation in result["violations"]:
        log.add_violation(Violation.model_validate(violation), "Accepted in .hexagen/baseline.json.")
    for skipped in result["skipped"]:
        log.notify("warning", f"Skipped: {skipped['reason']}.", skipped["file"])
    counts = ("passed", "filesScanned", "filesInSlices", "unresolvedCount", "excluded")
    return log.to_text({key: result[key] for key in counts})


def _graph(session: Session, parsed: argparse.Namespace) -> int:
    document = _call_without_gc(session, dependency_graph, {"path": parsed.path}).to_json()
    if parsed.format == "json":
        _print_json(document)
    else:
        print((_svg if parsed.format == "svg" else _mermaid)(document))
    return FINE


# The pictures show errors in red and warnings in amber. Their text is ASCII, whatever the names.


def _escape(text: str, opening: str) -> str:
    """Write all but plain characters as numeric entities, which begin with `opening`."""
    printable = "".join(char if char.isprintable() else "?" for char in text)
    return re.sub(r"[^A-Za-z0-9 _./,:-]", lambda match: f"{opening}{ord(match[0])};", printable)


def _caption(node: dict[str, Any]) -> str:
    counts = [(node["files"], "file")]
    if node["errors"]:
        counts.append((node["errors"], "error"))
    return ", ".join(f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts)


def _mermaid(graph: dict[str, Any]) -> str:
    ids = {node["name"]: f"n{index}" for index, node in enumerate(graph["nodes"])}
    lines = ["flowchart LR"] if ids else ["flowchart LR", f'  none["{_EMPTY}"]']
    for node in graph["nodes"]:
        lines.append(f'  {ids[node["name"]]}["{_escape(node["name"], "#")}<br/>{_caption(node)}"]')
        if node["errors"]:
            lines.append(f"  style {ids[node['name']]} stroke:red,stroke-width:2px")
    lines += [f"  {ids[link['from']]} -->|{link['count']}| {ids[link['to']]}" for link in graph["links"]]
    for severity, colour in (("error", "red"), ("warning", "orange")):
        if numbers := [str(n) for n, link in enumerate(graph["links"]) if link["severity"] == severity]:
            lines.append(f"  linkStyle {','.join(numbers)} stroke:{colour},stroke-width:2px")
    return "\n".join(lines)


class _Box(NamedTuple):
    x: float
    y: float
    width: float

    def border_toward(self, x: float, y: float) -> tuple[float, float]:
        dx, dy = x - self.x, y - self.y
        scale = max(abs(dx) / (self.width / 2 + 3), abs(dy) / (_HEIGHT / 2 + 3), 1e-9)
        return self.x + dx / scale, self.y + dy / scale


def _ring(nodes: list[dict[str, Any]]) -> dict[str, _Box]:
    """Lay the slices out in a ring, which leaves the middle to the arrows, however tangled they are."""
    widths = [max(len(node["name"]) * 8.5, len(_caption(node)) * 6.2) + 24 for node in nodes]
    count = len(nodes)
    wide = max(max(widths, default=0) + 60, count * (max(widths, default=0) + 50) / 5.6) * (count > 1)
    high = max(130, wide * 0.85) * (count > 2)
    angles = [2 * math.pi * index / count + math.pi / 2 * (count > 2) for index in range(count)]
    return {
        node["name"]: _Box(-wide * math.cos(angle), -high * math.sin(angle), width)
        for node, width, angle in zip(nodes, widths, angles, strict=True)
    }


def _arrow(link: dict[str, Any], start: _Box, end: _Box, spacing: float) -> str:
    # Bent inwards to clear the boxes between, and to one side to clear the arrow that comes back.
    length = math.hypot(end.x - start.x, end.y - start.y)
    pull = 1 if length < 1.3 * spacing else 0.45
    x = (start.x + end.x) / 2 * pull + (end.y - start.y) / length * 22
    y = (start.y + end.y) / 2 * pull - (end.x - start.x) / length * 22
    (x1, y1), (x2, y2) = start.border_toward(x, y), end.border_toward(x, y)
    severity = link["severity"]
    colour = _COLOURS[severity]
    title = _escape(f"{link['from']} uses {link['to']}: {severity or 'allowed'}", "&#")
    return (
        f'<g><title>{title}</title><path d="M{x1:.0f} {y1:.0f}Q{x:.0f} {y:.0f} {x2:.0f} {y2:.0f}" '
        f'fill="none" stroke="{colour}" stroke-width="{2 if severity else 1.2}" '
        f'marker-end="url(#{severity or "allowed"})"/>'
        f'<text x="{0.36 * x1 + 0.48 * x + 0.16 * x2:.0f}" y="{0.36 * y1 + 0.48 * y + 0.16 * y2 + 4:.0f}" '
        f'font-size="11" fill="{colour}" stroke="white" stroke-width="4" paint-order="stroke">'
        f"{link['count']}</text></g>"
    )


def _node(node: dict[str, Any], box: _Box) -> str:
    stroke, fill = (_COLOURS["error"], "#fdecea") if node["errors"] else ("#455a64", "#f4f6f8")
    return (
        f'<g><rect x="{box.x - box.width / 2:.0f}" y="{box.y - _HEIGHT / 2:.0f}" width="{box.width:.0f}" '
        f'height="{_HEIGHT}" rx="6" fill="{fill}" stroke="{stroke}"/>'
        f'<text x="{box.x:.0f}" y="{box.y - 3:.0f}" font-size="14" fill="#1c2833">'
        f"{_escape(node['name'], '&#')}</text>"
        f'<text x="{box.x:.0f}" y="{box.y + 13:.0f}" font-size="11" fill="{stroke}">'
        f"{_caption(node)}</text></g>"
    )


def _arrowheads(links: list[dict[str, Any]]) -> str:
    used = {link["severity"] for link in links}
    return "".join(
        f'<marker id="{severity or "allowed"}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" '
        f'markerHeight="10" markerUnits="userSpaceOnUse" orient="auto">'
        f'<path d="M0 0L10 5L0 10z" fill="{colour}"/></marker>'
        for severity, colour in _COLOURS.items()
        if severity in used
    )


def _svg(graph: dict[str, Any]) -> str:
    boxes = _ring(graph["nodes"])
    extent = list(boxes.values()) or [_Box(0, 0, 240)]
    left = min(box.x - box.width / 2 for box in extent) - _MARGIN
    top = min(box.y for box in extent) - _HEIGHT / 2 - _MARGIN
    width = max(box.x + box.width / 2 for box in extent) + _MARGIN - left
    height = max(box.y for box in extent) + _HEIGHT / 2 + _MARGIN - top
    spacing = max((math.dist(a[:2], b[:2]) for a, b in pairwise(extent)), default=0)
    links = sorted(graph["links"], key=lambda link: -list(_COLOURS).index(link["severity"]))
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
            f'viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" '
            'font-family="system-ui, sans-serif" text-anchor="middle">',
            f'<defs>{_arrowheads(links)}</defs><rect x="{left:.0f}" y="{top:.0f}" {size} fill="white"/>',
            *(_arrow(link, boxes[link["from"]], boxes[link["to"]], spacing) for link in links),
            *(_node(node, boxes[node["name"]]) for node in graph["nodes"]),
            *[f'<text font-size="14">{_EMPTY}</text>'] * (not boxes),
            "</svg>",
        ]
    )


COMMANDS = (
    CliCommand(
        "arch",
        "Audit the architecture.",
        _arch,
        with_help(
            check_architecture,
            option("path", nargs="?"),
            option("--strict", action="store_true"),
            option("--format", choices=("json", "sarif"), help="Print this, at a terminal too."),
            option("--write-baseline", action="store_true", help="Accept today's violations."),
        ),
    ),
    tool_command(
        "baseline",
        "Accept today's violations and failing tests, so that only new ones fail.",
        record_baseline,
        option("--checks", metavar="A,B"),
    ),
    CliCommand(
        "graph",
        "Print the dependency graph, or a picture of the slices.",
        _graph,
        with_help(
            dependency_graph,
            option("path", nargs="?"),
            option("--format", choices=("json", "mermaid", "svg"), default="json", help="Default: json."),
        ),
    ),
)
