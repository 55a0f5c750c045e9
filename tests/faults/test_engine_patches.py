"""The patches of Prefect take effect, and a Prefect that lacks the patched names still runs flows safely."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.engine import Engine, flow_run_id
from tests.support.workspace import eventually

pytestmark = pytest.mark.engine

# A `sitecustomize` that makes a later Prefect of the installed one, by renaming things in its source.
RENAMING = """
import re
from importlib.machinery import SourceFileLoader

get_code = SourceFileLoader.get_code

def get_renamed_code(loader, name):
    if name.startswith("prefect."):
        source = loader.get_source(name)
        renamed = re.sub({names!r}, r"\\g<0>_2", source)
        if name == "prefect.server.api.background_workers":
            renamed = renamed.replace(", Worker", ", Worker as Other").replace("with Worker(", "with Other(")
        if renamed != source:
            return loader.source_to_code(renamed, loader.path)
    return get_code(loader, name)

SourceFileLoader.get_code = get_renamed_code
"""
PATCHED_NAMES = (
    r"\b(_reconnect|_lifespan|_client|set_client_override|set_api_log_sink|SyncClientContext"
    r"|should_validate_parameters)\b"
)
NAMES_USED_BY_PATCHES = r"\b(_api_url|_client)\b"


def later_prefect(folder, names):
    (folder / "sitecustomize.py").write_text(RENAMING.format(names=names))
    return {"PYTHONPATH": str(folder)}


def probe(home, **environment):
    command = [sys.executable, "-P", Path(__file__).with_name("prefect_probes.py")]
    environment = os.environ | environment | {"HEXACORE_HOME": str(home)}
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def skipped_patches(home):
    log = home / "engine/engine.log"
    return sorted(re.findall(r"without its patch (\w+)", log.read_text())) if log.exists() else []


def test_each_patch_takes_effect(tmp_path):
    assert probe(tmp_path) == {
        "retries_after_the_end": [],
        "requests_after_a_failure": [],
        "logs_after_a_failure": [],
        "logs_after_the_end": [],
        "events_after_the_end": [],
        "sender_is_tied_to_the_engine": True,
        "prefect_shares_the_client": True,
        "seconds_between_idle_polls": 2,
    }
    assert skipped_patches(tmp_path) == []


def test_a_runs_log_has_no_warning_about_time_outs(scratch, engine, home):
    result = scratch.cli("orchestrate", "python", "orders", "--checks", "build").json
    wanted = {"logs": {"flow_run_id": {"any_": [flow_run_id(result)]}}}

    def messages():
        found = [log["message"] for log in engine.api("/logs/filter", wanted)]
        return any("Every step passed" in message for message in found) and found

    assert not any("Timeout" in message for message in eventually(messages))
    assert skipped_patches(home) == []


@pytest.mark.parametrize("names", [PATCHED_NAMES, NAMES_USED_BY_PATCHES], ids=["patched", "used"])
def test_without_the_patches_nothing_goes_to_a_lost_engines_port(tmp_path, names):
    seen = probe(tmp_path / "home", **later_prefect(tmp_path, names))
    assert "guard_requests" in skipped_patches(tmp_path / "home")
    assert seen["retries_after_the_end"] == []
    assert seen["logs_after_the_end"] == []
    assert seen["events_after_the_end"] == []


def test_a_flow_runs_when_the_patched_names_are_missing(scratch, tmp_path):
    home = tmp_path / "home"
    scratch.env |= later_prefect(tmp_path, PATCHED_NAMES) | {"HEXACORE_HOME": str(home)}
    try:
        output = scratch.cli("orchestrate", "python", "orders", "--checks", "build")
        assert output.stderr == ""
        assert output.code == 0
        assert Engine(home).flow_run(output.json)["state_type"] == "COMPLETED"
        assert len(Engine(home).tasks(output.json, 4)) == 4
    finally:
        scratch.cli("engine", "stop")
    assert skipped_patches(home) == [
        "copy_flow",
        "drop_logs_while_down",
        "guard_event_reconnections",
        "guard_log_batches",
        "guard_requests",
        "send_events_to",
        "share_one_client",
        "slow_down_idle_polling",
    ]
