"""Memory follows the largest file, and not the total."""

import os
import subprocess
import sys

import pytest

from tests.support.workspace import HEXACORE
from tests.verify.support import checkpoint, commit, shop

pytestmark = pytest.mark.slow

LIMIT_MB = 200
FILE_MB = 20
# A process starts with its parent's peak, so a small one must be the parent.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_mb(scratch, *arguments):
    """The largest resident size of HexaCore or of any program that it starts."""
    peak = subprocess.check_output([sys.executable, "-c", _MEASURE, HEXACORE, *arguments], cwd=scratch.root)
    return int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def add_media(scratch, total_mb, file_mb=FILE_MB):
    for number in range(round(total_mb / file_mb)):
        scratch.write({f"media/{number}.mp4": os.urandom(round(file_mb * 1e6))})


@pytest.fixture
def project(scratch, own_home):
    yield commit(shop(scratch))
    subprocess.run(["rm", "-rf", scratch.root, own_home / "state"], check=True)


@pytest.mark.parametrize("file_mb", [FILE_MB, 0.02])
def test_verifying_600_mb_of_new_media(project, file_mb):
    add_media(project, 600, file_mb)
    assert peak_mb(project, "verify") < LIMIT_MB


def test_verifying_300_mb_of_drawings(project):
    project.write({f"media/{number}.svg": f"<svg>{number}{'<g/>' * 375_000}</svg>" for number in range(200)})
    assert peak_mb(project, "verify") < LIMIT_MB


def test_rolling_back_300_mb_and_undoing_that(project):
    saved = checkpoint(project)
    add_media(project, 300)
    assert peak_mb(project, "rollback", saved, "--force") < LIMIT_MB
    assert not (project.root / "media").exists()
    undo = project.call("list_checkpoints")["checkpoints"][0]["id"]
    assert peak_mb(project, "rollback", undo) < LIMIT_MB
    assert len(list(project.root.glob("media/*"))) == 300 // FILE_MB
