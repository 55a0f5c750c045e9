"""Every language implements the whole interface. A part that was left out could give a false green."""

from functools import cached_property

import pytest

from hexacore.languages import all_languages
from hexacore.languages.base import Language

PARTS = [name for name, member in vars(Language).items() if isinstance(member, cached_property)]


@pytest.mark.parametrize("name", all_languages())
@pytest.mark.parametrize("part", PARTS)
def test_a_language_has_every_part(name, part):
    assert getattr(all_languages()[name], part) is not None
