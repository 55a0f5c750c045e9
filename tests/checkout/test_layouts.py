"""In each layout, a copy runs its own code and leaves the real tree as it was."""

import pytest

from hexacore.copies import scratch_copy
from hexacore.workspace.checkpoints.snapshots import take_snapshot
from tests.checkout.layouts import LAYOUTS, Site
from tests.checkout.support import check, fingerprint


@pytest.mark.toolchain
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_copy_runs_its_own_code_and_changes_nothing_real(name, shop, monkeypatch, tmp_path_factory):
    site = Site(shop, monkeypatch, tmp_path_factory)
    file = LAYOUTS[name](site)
    shop, context = site.shop, site.shop.context()
    # This also fills the workspace's build caches, which the copy must neither use nor change.
    real = check(shop, folder=site.project)
    assert real.status == "passed", real
    current = take_snapshot(context)
    shop.replace(file, "41", "42")
    older = take_snapshot(context)
    shop.replace(file, "42", "41")
    before = fingerprint(site.beside)

    with scratch_copy(context, older) as copy:
        red = check(shop, copy, folder=site.project)
        # An edit of the same size, right after a build.
        copy.update(context, current)
        green = check(shop, copy, folder=site.project)
        lint = check(shop, copy, "lint", site.project) if site.has_linter else None

    assert red.status == "failed", red
    assert red.failed_tests_count == 1, red
    assert "42" in red.failures[0].error_message
    assert (shop.root / red.failures[0].file).is_file()
    assert red.outcomes.keys() == real.outcomes.keys()
    assert green.status == "passed", green
    assert green.outcomes == real.outcomes, green
    assert str(copy.top) not in red.model_dump_json() + shop.read(red.log_file)
    assert fingerprint(site.beside) == before
    if lint:
        real_lint = check(shop, None, "lint", site.project)
        assert lint.status == real_lint.status
        assert lint.failures == real_lint.failures
