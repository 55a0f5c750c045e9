"""The rules that the judge relies on in each language's conventions."""

import re

import pytest

from hexacore.languages import all_conventions, all_languages
from hexacore.languages.base.conventions import Direction, KeyTrait


@pytest.mark.parametrize("name", all_languages())
def test_a_settings_files_pattern_has_no_capturing_group(name):
    """One would make the judge take later files for the wrong ones."""
    files = all_languages()[name].conventions.config_files
    assert [file.name for file in files if re.compile(file.name).groups] == []


@pytest.mark.parametrize("name", all_languages())
def test_a_language_says_which_files_its_runner_collects(name):
    assert all_languages()[name].conventions.collected


def test_every_direction_and_trait_has_a_key():
    assert {meaning for _, _, meaning in all_conventions().setting_keys} == {*Direction, *KeyTrait}
