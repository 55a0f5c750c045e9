"""The manual says what the product is today."""

import re
from typing import get_args

import pytest

from hexacore.cli.main import COMMANDS
from hexacore.models.findings import FindingKind
from hexacore.models.task_registry import BUNDLED_TASKS
from scripts.tools_page import PAGE, page
from tests.support.workspace import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def prose(path):
    return re.sub(r"(?ms)^(`{3,}).*?^\1", "", path.read_text("utf-8"))


def links(path):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(path)))


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_tools_page_is_what_the_catalog_gives():
    assert PAGE.read_text("utf-8") == page(), "run `make docs`"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in links(path):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {REPOSITORY / name for name, _ in links(PAGES[0])}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_command_and_flag_is_in_the_manual(command):
    assert f"`{command.name}" in (REPOSITORY / "docs/cli.md").read_text("utf-8")
    manual = "".join(path.read_text("utf-8") for path in PAGES)
    for option in command.options:
        assert not option.flags[0].startswith("-") or any(flag in manual for flag in option.flags)


@pytest.mark.parametrize("kind", get_args(FindingKind))
def test_every_kind_of_finding_is_in_the_manual(kind):
    assert f"`{kind}`" in prose(REPOSITORY / "docs/judge.md")


@pytest.mark.parametrize("task", BUNDLED_TASKS)
def test_every_task_is_in_the_manual(task):
    assert f"\n| `{task}` |" in prose(REPOSITORY / "docs/pipelines.md")


@pytest.mark.parametrize(("name", "root"), [("architecture.md", "hexacore"), ("contributing.md", ".")])
def test_the_paths_that_guide_a_contributor_exist(name, root):
    paths = re.findall(r"`([a-z]+/[a-z_/.]*)`", prose(REPOSITORY / "docs" / name))
    assert len(paths) > 15
    missing = [path for path in paths if not (REPOSITORY / root / path).exists()]
    assert [path for path in missing if not (REPOSITORY / path).exists()] == []


def test_every_setting_in_the_environment_is_in_the_manual():
    source = "".join(path.read_text("utf-8") for path in (REPOSITORY / "hexacore").rglob("*.py"))
    read = set(re.findall(r'environ(?:ment\(\))?(?:\.get\(|\[)"(HEXACORE_\w+)"', source))
    assert len(read) > 5
    assert read <= set(re.findall(r"HEXACORE_\w+", (REPOSITORY / "docs/cli.md").read_text("utf-8")))
