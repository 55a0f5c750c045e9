"""The audit's edges against those of each ecosystem's own tool, on real code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import PurePosixPath

import pytest

from tests.audit.support import edges
from tests.support.toolchains import TOOLCHAINS, require, require_program

pytestmark = pytest.mark.toolchain

PEERS = TOOLCHAINS / "audit"
GRIMP = """
import grimp, json
graph = grimp.build_graph("django", cache_dir=None)
print(json.dumps([(a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a)]))
"""


def copy(source, target, *leave_out):
    require((PEERS / "installed").exists(), "The audit's reference code")
    shutil.copytree(PEERS / source, target, ignore=shutil.ignore_patterns(*leave_out), dirs_exist_ok=True)


def run(scratch, *argv, **env):
    return subprocess.check_output(argv, cwd=scratch.root, env=os.environ | env, text=True)


def assert_agree(ours, theirs):
    assert len(theirs) > 500
    assert len(theirs - ours) <= len(theirs) / 1000, sorted(theirs - ours)[:20]
    assert len(ours - theirs) <= len(ours) / 1000, sorted(ours - theirs)[:20]


def test_grimp_on_django(scratch):
    copy("python/django", scratch.root / "django", "*.po", "*.mo", "*.js")

    def module(path):
        return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    theirs = {(a, b) for a, b in json.loads(run(scratch, sys.executable, "-B", "-c", GRIMP)) if a != b}
    assert_agree({(module(a), module(b)) for a, b in edges(scratch)}, theirs)


def test_dependency_cruiser_on_rxjs(scratch):
    copy("node/node_modules/rxjs/src", scratch.root / "src", "tsconfig*")
    cruiser = PEERS / "node/node_modules/.bin/depcruise"
    options = ("--no-config", "--ts-pre-compilation-deps", "--output-type", "json")
    modules = json.loads(run(scratch, require_program("node"), cruiser, "src", *options))["modules"]
    theirs = {
        (module["source"], used["resolved"])
        for module in modules
        for used in module["dependencies"]
        if not used["couldNotResolve"]
    }
    assert_agree(edges(scratch), theirs)


def test_go_list_on_x_tools(scratch):
    copy("go/golang.org/x/tools@v0.30.0", scratch.root, "testdata")
    lists = ("GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles", "Imports", "TestImports", "XTestImports")
    template = "{{.ImportPath}} " + " ".join(f'{{{{join .{name} " "}}}}' for name in lists)
    command = (require_program("go"), "list", "-e", "-f", template, "./...")
    listed = run(scratch, *command, GOPROXY="off", GOFLAGS="-mod=mod", GOTOOLCHAIN="local", GOWORK="off")
    module = "golang.org/x/tools/"
    built, theirs = set(), set()
    for package, *words in map(str.split, listed.splitlines()):
        folder = package.removeprefix(module)
        built |= {f"{folder}/{word}" for word in words if word.endswith(".go")}
        theirs |= {(folder, word.removeprefix(module)) for word in words if word.startswith(module)}
    # go list sees one platform's files; the audit sees those of all.
    assert_agree({(str(PurePosixPath(a).parent), b) for a, b in edges(scratch) if a in built}, theirs)
