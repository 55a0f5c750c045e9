"""After `init`, real packagers leave HexaCore's logs and caches out."""

import json
import subprocess
import sys
import tarfile

import pytest

from tests.onboarding.support import commit_all, init
from tests.support.toolchains import require_program
from tests.support.workspace import Scratch

HATCHLING = {
    "pyproject.toml": """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "shop"
        version = "1"
    """,
    "shop/__init__.py": "",
}
LOCAL = ("cache", "logs", "telemetry.log")


def use(scratch):
    init(scratch)
    scratch.call("create_checkpoint", label="Mine")
    scratch.write({".hexagen/logs/0123/test.log": "output"})
    assert all((scratch.root / ".hexagen" / name).exists() for name in LOCAL)


def source_distribution(scratch):
    build = [sys.executable, "-m", "build", "--sdist"]
    subprocess.run(build, cwd=scratch.root, check=True, capture_output=True)
    with tarfile.open(scratch.root / "dist/shop-1.tar.gz") as archive:
        assert "shop-1/shop/__init__.py" in archive.getnames()
        return archive.getnames()


def local_files(names):
    return [name for name in names if any(f".hexagen/{local}" in name for local in LOCAL)]


@pytest.mark.slow
@pytest.mark.parametrize("ignore_file", [None, b"\xef\xbb\xbfdist/\r\n*.pyc"])
def test_hatchling(scratch, ignore_file):
    commit_all(scratch.write(HATCHLING | ({".gitignore": ignore_file} if ignore_file else {})))
    use(scratch)
    assert local_files(source_distribution(scratch)) == []
    assert init(scratch)["files"] == []


@pytest.mark.toolchain
def test_npm_needs_no_line_even_with_an_npmignore(scratch):
    require_program("npm")
    commit_all(scratch.write({"package.json": '{"name": "shop", "version": "1.0.0"}', ".npmignore": "a\n"}))
    use(scratch)
    packed = subprocess.check_output(["npm", "pack", "--dry-run", "--json", "--offline"], cwd=scratch.root)
    names = [file["path"] for file in json.loads(packed)[0]["files"]]
    assert "package.json" in names
    assert local_files(names) == []
    assert not (scratch.root / ".gitignore").exists()


def test_a_docker_build_context_gets_a_line_for_each(scratch):
    commit_all(scratch.write({"docker/Dockerfile.prod": "FROM scratch\n", ".dockerignore": ".git"}))
    init(scratch)
    lines = [line for line in scratch.read(".dockerignore").splitlines() if line and line[0] != "#"]
    assert lines == [".git", ".hexagen/cache/", ".hexagen/logs/", ".hexagen/telemetry.log*"]


@pytest.mark.slow
def test_a_monorepos_member_keeps_the_ignore_file_above_it(scratch):
    commit_all(scratch.write({".gitignore": ".env\n"}))
    use(member := Scratch(scratch.root / "api").write(HATCHLING | {".env": ""}))
    names = source_distribution(member)
    assert local_files(names) == []
    assert "shop-1/.env" not in names
    assert init(member)["files"] == []


def test_a_local_set_up_says_which_lines_are_missing(scratch):
    commit_all(scratch.write(HATCHLING | {".gitignore": "dist/\n"}))
    assert ".hexagen/logs/" in " ".join(init(scratch, local=True)["nextActions"])
    assert scratch.git("status", "--porcelain") == ""
