"""Every language implements the whole interface. A part that was left out could give a false green."""

import tomllib
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest

from hexacore.languages import all_languages
from hexacore.languages.base import Language
from hexacore.parsers.named_secrets import named_secrets
from hexacore.parsers.reports import REPORT_FORMATS, parser_for
from hexacore.workspace.env_files import is_env_file_name
from hexacore.workspace.tool_folders import Treatment, Where

PARTS = [name for name, member in vars(Language).items() if isinstance(member, cached_property)]


@pytest.mark.parametrize("name", all_languages())
@pytest.mark.parametrize("part", PARTS)
def test_a_language_has_every_part(name, part):
    assert getattr(all_languages()[name], part) is not None


@pytest.mark.parametrize("name", [*all_languages(), "."])
def test_a_language_lists_the_folders_that_its_tools_fill(name):
    table = tomllib.loads((files("hexacore.languages") / name / "folders.toml").read_text())
    assert table["folders"]
    suffix_keys = {"source_suffixes", "component_suffixes", "stub_suffixes"}
    assert table.keys() <= {"folders", "regenerable", "only_own_output", *suffix_keys}
    for row in table["folders"]:
        treatments = row.keys() - {"names", "manifests", "holds", "may_be_link"}
        assert treatments <= set(get_args(Treatment))
        assert {row[treatment] for treatment in treatments} <= set(get_args(Where))
        assert ("manifests" in row) == ("beside-manifest" in row.values())


@pytest.mark.parametrize("name", all_languages())
def test_a_languages_code_is_no_env_file(name):
    """Without its suffixes in `folders.toml`, the code's values would be masked as secrets."""
    assert is_env_file_name("prod.env.bak")
    assert not is_env_file_name(f"prod.env{all_languages()[name].suffixes[0]}")


@pytest.mark.parametrize("name", all_languages())
def test_a_language_reads_its_manifests(name):
    """Without them, a change would not select the projects that depend on the changed one."""
    assert all_languages()[name].project.packaging.manifests


@pytest.mark.parametrize("name", all_languages())
def test_a_languages_report_formats_lead_to_its_parsers(name):
    """A name that two languages give would silently mean the later one's format."""
    formats = tomllib.loads((files("hexacore.languages") / name / "reports.toml").read_text())
    for format_name in formats:
        assert REPORT_FORMATS[format_name].module == f"hexacore.languages.{name}.reports"
        assert callable(parser_for(format_name))


@pytest.mark.parametrize("name", REPORT_FORMATS)
def test_a_report_format_is_in_the_manual(name):
    manual = (Path(__file__).parents[2] / "docs/stacks.md").read_text(encoding="utf-8")
    assert f"`{name}`" in manual.partition("## Report formats")[2]


@pytest.mark.parametrize("name", all_languages())
def test_a_languages_file_is_no_password_but_its_name_may_be(name):
    assert not list(named_secrets(f"password = app1.test{all_languages()[name].suffixes[0]}", prose=False))
    assert list(named_secrets(f"the password is {name}1234", prose=True))
