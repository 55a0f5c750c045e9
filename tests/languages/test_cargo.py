"""What the reader of Cargo.toml tells scaffolding and cloning."""

import tomllib

import pytest

from hexacore.languages.rust.cargo import CargoManifest, declared_names


@pytest.mark.parametrize(
    ("text", "is_set"),
    [
        ('[lints.rust]\nmissing_docs = "deny"', True),
        ('[lints]\nrust = { missing-docs = { level = "warn" } }', True),
        ('[workspace.lints.clippy]\nmissing_docs_in_private_items = "warn"', True),
        ('[lints.rust]\n# missing_docs = "deny"', False),
        ("lints = 3", False),
    ],
)
def test_a_lint_is_found_wherever_cargo_reads_it(text, is_set):
    assert CargoManifest("", tomllib.loads(text)).sets_lint("missing[_-]docs.*") is is_set


def test_the_names_are_the_packages_and_its_targets():
    text = """[package]\nname = "post-office"\n[lib]\n  name = 'office'\n[[bin]]\nname = "posts"\n"""
    assert declared_names(text) == ["post-office", "office", "posts"]


def test_a_malformed_manifest_has_no_names():
    assert declared_names('[package\nname = "shop"') == []
