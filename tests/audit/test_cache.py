import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from hexacore.audit import scans
from hexacore.audit.report import audit, describe_graph
from hexacore.workspace import disk
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from tests.audit.support import imports, run_audit
from tests.support.workspace import Scratch

BAD = imports({"a/domain/x": ["b/domain/y"]})
CACHE = ".hexagen/cache/audit.json"

PLACES = [f"{name}/{part}" for name in "ab" for part in ("index", "domain/x", "repository/x")]
FAMILIES = {
    "src/features/{}.ts": [f"import '@/{place}'" for place in PLACES]
    + ["import '../index'", "// @generated"],
    "app/slices/{}.py": [f"import app.slices.{place.replace('/', '.')}" for place in PLACES],
    "internal/slices/{}.go": [f'import "m/internal/slices/{place.rpartition("/")[0]}"' for place in PLACES],
    "app/features/{}.rb": ["class One; end", "class Two; end", "One.new", "Two.new"],
}
SETTINGS = {
    "hexacore.json": [
        json.dumps({"architecture": architecture})
        for architecture in (
            {},
            {"maxFileLines": 1},
            {"sharedSlices": ["b"]},
            {"layout": "*/*/{slice}"},
            {"ignore": ["a/"]},
        )
    ],
    "tsconfig.json": [
        json.dumps({"compilerOptions": {"paths": {"@/*": [f"src/{to}/*"]}}})
        for to in ("features", "features/a")
    ],
    "go.mod": ["module m", "module n"],
    "src/package.json": ["{}"],
    ".gitignore": ["", "domain/", "b/"],
    "app/.gitignore": ["index.*", "!domain/"],
}
PATHS = st.sampled_from([family.format(place) for family in FAMILIES for place in PLACES])
EDITS = st.one_of(
    st.tuples(
        st.just(family).flatmap(lambda template: st.sampled_from(PLACES).map(template.format)),
        st.lists(st.sampled_from(lines), max_size=3).map("\n".join),
    )
    for family, lines in FAMILIES.items()
)
STEPS = st.one_of(
    st.tuples(st.just("write"), EDITS),
    st.tuples(st.just("write"), st.sampled_from([(k, v) for k, texts in SETTINGS.items() for v in texts])),
    st.tuples(st.just("rename"), st.tuples(PATHS, PATHS)),
    st.tuples(st.just("delete"), st.tuples(st.one_of(PATHS, st.sampled_from(list(SETTINGS))))),
)


def answers(root):
    context = Context(Workspace(root))
    return audit(context), describe_graph(context)


@pytest.mark.slow
@settings(max_examples=8, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=4, max_size=8), st.booleans())
@example([("write", (name, texts[-1])) for name, texts in SETTINGS.items()], False)
@example(
    [
        ("write", ("app/features/a/index.rb", "")),
        ("write", ("app/features/b/index.rb", "class One; end\nclass Two; end")),
        ("delete", ("src/features/a/index.ts",)),
        ("rename", ("src/features/b/index.ts", "src/features/a/index.ts")),
    ],
    True,
)
def test_a_warm_audit_equals_a_cold_one(steps, repository):
    with tempfile.TemporaryDirectory() as folder:
        warm = Scratch(Path(folder).resolve() / "warm")
        for family, lines in FAMILIES.items():
            warm.write({family.format(place): lines[-n % len(lines)] for n, place in enumerate(PLACES)})
        warm.write({name: SETTINGS[name][0] for name in ("tsconfig.json", "go.mod", ".gitignore")})
        if repository:
            warm.git("init", "-q")
            warm.git("add", "src")
        assert answers(warm.root)[0].violations
        for number, (action, (name, *more)) in enumerate(steps):
            if action == "write":
                warm.write({name: more[0]})
            elif action == "delete":
                (warm.root / name).unlink(missing_ok=True)
            elif (warm.root / name).exists():
                (warm.root / name).replace(warm.root / more[0])
            cold = warm.root.with_name(f"cold{number}")
            shutil.copytree(warm.root, cold, ignore=shutil.ignore_patterns(".hexagen"))
            assert answers(warm.root) == answers(cold)


def test_an_edit_of_the_same_size_within_one_tick_is_seen(scratch, monkeypatch):
    # A file system whose clock has not moved on.
    frozen = scratch.root.stat().st_mtime_ns + 10**12
    monkeypatch.setattr(scans, "signature", lambda status: (frozen, frozen, status.st_size, status.st_ino))
    assert not run_audit(scratch, BAD | {"src/features/a/domain/y.ts": ""}).passed
    scratch.replace("src/features/a/domain/x.ts", "/b/", "/a/")
    assert run_audit(scratch).passed


def test_an_edit_that_restores_the_modification_time_is_seen(scratch, monkeypatch):
    monkeypatch.setattr(disk, "_TICK_NS", 0)
    path = scratch.write(BAD | {"src/features/a/domain/y.ts": ""}).root / "src/features/a/domain/x.ts"
    before = path.stat()
    assert not run_audit(scratch).passed
    scratch.replace("src/features/a/domain/x.ts", "/b/", "/a/")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_audit(scratch).passed


@pytest.mark.slow
def test_the_cache_is_used_here_but_not_believed_in_a_copy(scratch):
    assert scratch.write(BAD).cli("arch").code == 2
    scratch.replace(CACHE, "../../b/domain/y", "third-party")
    assert scratch.cli("arch").code == 0
    copy = shutil.copytree(scratch.root, scratch.root.with_name("clone"))
    assert Scratch(copy).cli("arch").code == 2


@pytest.mark.parametrize("damage", [lambda text: text[:-9], lambda text: text.replace("[[", "[1,[")])
def test_a_damaged_cache_is_rebuilt(scratch, damage):
    expected = scratch.write(BAD).cli("arch").json
    assert scratch.write({CACHE: damage(scratch.read(CACHE))}).cli("arch").json == expected


def test_read_only_writes_nothing(scratch):
    assert not audit(Context(Workspace(scratch.write(BAD).root, read_only=True))).passed
    assert not (scratch.root / ".hexagen").exists()
