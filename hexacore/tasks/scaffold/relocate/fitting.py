"""Deciding whether a new slice has to move, and where to."""

import re
from collections.abc import Mapping
from typing import Any

from hexacore.audit.layout import LayoutPatterns
from hexacore.audit.settings import Architecture
from hexacore.languages.base.codebase import join
from hexacore.languages.base.project import Host
from hexacore.parsers.globs import gitignore_matcher
from hexacore.tasks.scaffold.clone.dialects import dialect_of
from hexacore.tasks.scaffold.clone.spellings import usual_joiner
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.tasks.scaffold.relocate.languages import MOVERS
from hexacore.tasks.scaffold.relocate.mover import Mover
from hexacore.tasks.scaffold.relocate.placement import House, misfit
from hexacore.workspace.projects import Project


def fit(
    settings: Architecture, project: Project, host: Host, variables: Mapping[str, Any], layers: set[str]
) -> Mover | None:
    """None where the templates' own place is right, or the layout is about other projects."""
    if not settings.layout:
        return None
    is_test = gitignore_matcher(tuple(project.settings.tests))
    sources = [name for name in host.sources if not is_test(name)]
    house = House(settings, project.prefix, sources)
    if house.shape is None:
        return None
    old_root, kind = join(variables.get("root", "")), MOVERS.get(project.settings.language)
    if not kind or not old_root:
        if not LayoutPatterns(settings.layout, settings.layers).match(
            join(project.dir, old_root, "domain", "_")
        ):
            raise misfit(f"those of {project.stack} put a slice in {old_root or 'a place of their own'}")
        return None
    folder = _folder_name(old_root.rpartition("/")[2], variables["slice"], house.slice_names, sources)
    placement = house.place(old_root, folder, capitals=kind.capitals, layers=layers)
    if all(old == new for old, new in placement.folders.items()):
        return None
    _refuse_other_projects(house.shape, project, host)
    return kind(host, placement, variables)


def _folder_name(usual: str, name: Name, others: set[str], sources: list[str]) -> str:
    if same := next((one for one in sorted(others) if folded(one) == name.flat), None):
        return same
    dialect = next(filter(None, map(dialect_of, sources)), None)
    if not (dialect and dialect.free_file_names and (others := others - {""})):
        return usual
    if all(one[0].isupper() for one in others):
        return name.pascal
    joiner = usual_joiner(others, "-")
    return name.camel if joiner is None else joiner.join(name.words)


def _refuse_other_projects(shape: str, project: Project, host: Host) -> None:
    """A new folder beside packages that each have a manifest would be part of none of them."""
    manifests = [name for marker in project.settings.detect.files for name in host.glob(f"*/{marker}")]
    parts = shape.split("/")
    first = next(index for index, part in enumerate(parts) if "{" in part)
    head = "/".join(re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(part)) for part in parts[: first + 1])
    if own := next((name for name in manifests if re.fullmatch(f"{head}/[^/]+", name)), None):
        raise misfit(f"it makes each slice or layer a project of its own, as {own} shows")
