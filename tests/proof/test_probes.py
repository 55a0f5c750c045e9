"""Probes and mutants, on each language's real toolchain."""

import re

import pytest

from hexacore.copies import scratch_copy
from hexacore.models.findings import FileChange
from hexacore.tasks.proof.changed_code import read_changed_code
from hexacore.tasks.proof.results import cause_of
from tests.checkout.conftest import _hidden_home, shop  # noqa: F401
from tests.checkout.layouts import Site
from tests.checkout.support import check
from tests.proof.probe_projects import PROJECTS

pytestmark = pytest.mark.toolchain


@pytest.fixture
def site(shop, monkeypatch, tmp_path_factory):  # noqa: F811
    return Site(shop, monkeypatch, tmp_path_factory)


def names(functions):
    return {function.name.replace(" ", "_") for function in functions}


def causes(result):
    assert result.status == "failed", result
    return set(map(cause_of, result.failures))


@pytest.mark.parametrize("name", PROJECTS)
def test_probes_tell_what_is_reached_and_mutants_are_killed(name, site, tmp_path):
    """One test for all three, since a copy's first run costs more than the rest."""
    project = PROJECTS[name](site)
    context, path = site.shop.context(), project.source
    source = (site.shop.root / path).read_bytes().replace(b"\n", b"\r\n")
    added = read_changed_code(context, [FileChange(path, None, source)])
    without_total = re.sub(rb"\b([Tt])otal\b", rb"\1ally", source)
    folder = tmp_path / "a \"b' \\c $d #{e} {f} %s é😀 </script>"

    with scratch_copy(context) as copy:
        plain = check(site.shop, copy)
        assert plain.status == "passed", plain
        copy.update(context, edits=added.with_probes(folder))
        probed = check(site.shop, copy)
        assert probed.outcomes == plain.outcomes, probed
        reached = added.reached(folder)
        assert names(reached) == set(project.reached.split())
        assert names(set(added.functions) - reached) == set(project.idle.split())

        copy.update(context, edits={path: without_total})
        assert causes(missing := check(site.shop, copy)) == {"missing_name"}, missing

        # As if `total` had been empty: all its lines are new, and those of no other function.
        mutants = read_changed_code(context, [FileChange(path, without_total, source)]).mutants()
        assert len(mutants) >= 3
        for mutant in mutants[:4]:
            copy.update(context, edits={path: mutant.content})
            assert causes(killed := check(site.shop, copy)) == {"behaviour"}, (mutant, killed)
