import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from hexacore.flows.engine.schedule import Schedule, read_schedule
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.maintenance import maintain_store
from hexacore.memory.workspaces import known_workspaces
from hexacore.models.maintenance import StoreReport
from hexacore.workspace.processes import is_alive
from hexacore.workspace.runs import LiveRun
from tests.learning.support import FOLLOWED, OTHER_LESSON, days_ago
from tests.support.engine import Engine, flow_run_id
from tests.support.workspace import Scratch, eventually


def write_old(scratch, days, *names):
    for name in names:
        scratch.write({name: "old"})
        os.utime(scratch.root / name, (time.time() - days * 86_400,) * 2)


def tended(scratch, earlier=None):
    context = scratch.context()
    return maintain_store(context, LessonStore(context.workspace), earlier)


def artifact_of(engine, flow_run):
    [artifact] = engine.api("/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": [flow_run]}}})
    assert artifact["key"] == "maintenance-report"
    return artifact["data"]


@pytest.mark.engine
def test_maintain_reports_on_every_workspace_and_changes_no_committed_file(shop, engine, tmp_path):
    proven = shop.proven()
    shop.scratch.call("share_lessons")
    stale, weak = shop.record(**OTHER_LESSON), shop.record(**OTHER_LESSON)
    shop.age(stale, 200)
    shop.rate(weak, 3, helpful=False)
    gone, newer = shop.neighbour("gone"), shop.neighbour("newer")
    gone.record()
    newer.record()
    shutil.rmtree(gone.scratch.root)
    newer.scratch.write({".hexagen/format.json": '{"format": 99}'})
    write_old(shop.scratch, 15, ".hexagen/logs/0123/test.log")
    shop.commit()

    (elsewhere := tmp_path / "elsewhere").mkdir()
    output = Scratch(elsewhere).cli("maintain")
    missing, failed, done = output.json["workspaces"]
    assert output.code == 2
    assert missing["status"] == "missing"
    assert failed["status"] == "failed"
    assert done["status"] == "done"
    listed = [[lesson["id"] for lesson in done[key]] for key in ("newlyProven", "stale", "weak")]
    assert listed == [[proven], [stale], [weak]]
    assert set(done["duplicates"][0]["ids"]) == {stale, weak}
    assert output.json["library"]["lessons"] == 1
    assert done["freedBytes"] == 3
    assert shop.scratch.git("status", "--porcelain") == ""
    assert list(elsewhere.iterdir()) == []
    assert not gone.scratch.root.exists()
    assert f"stale: {OTHER_LESSON['title']} ({stale})" in artifact_of(engine, flow_run_id(output.json))
    assert "1 newly proven lesson, 1 weak lesson" in shop.scratch.call("resume_session")["briefing"]
    assert tended(shop.scratch, StoreReport.model_validate(done)).newly_proven == []


@pytest.mark.engine
def test_maintain_ignores_the_prefect_settings_of_the_user_and_the_folder(scratch, engine, monkeypatch):
    scratch.write({"pyproject.toml": "[broken", "prefect.toml": "[broken"})
    monkeypatch.setenv("PREFECT_CLIENT_MAX_RETRIES", "not a number")
    output = scratch.cli("maintain")
    assert output.code == 0, output.stderr
    assert artifact_of(engine, flow_run_id(output.json))


def test_only_old_logs_and_caches_go_and_no_snapshot_in_use(shop, monkeypatch):
    monkeypatch.setattr("hexacore.workspace.checkpoints.pruning._IN_USE_SECONDS", -10)
    scratch, lesson_id = shop.scratch, shop.record()
    shop.red()
    run = LiveRun(context := scratch.context(), "run_quality_assurance")
    logs = [".hexagen/logs/a/a.log"]
    caches = [".hexagen/cache/audit.json", ".hexagen/cache/lessons.db", ".hexagen/cache/tools/go/a"]
    running, kept = f".hexagen/logs/{context.run_id}/a.log", [".hexagen/cache/tools/rust/a", "old.py"]
    write_old(scratch, 31, *logs, *caches, running, *kept)
    write_old(scratch, 13, *(recent := [".hexagen/logs/b/a.log", ".hexagen/cache/tools/rust/b"]))

    def absent():
        return [
            path for path in (*logs, *caches, running, *kept, *recent) if not (scratch.root / path).exists()
        ]

    assert tended(scratch).status == "done"
    assert absent() == logs
    run.update(state="completed")
    assert tended(scratch).status == "done"
    assert absent() == [*logs, *caches, running]
    scratch.write({"prices.py": FOLLOWED})
    assert shop.green().resolved[0].credited_lesson_ids == [lesson_id]


def test_nothing_is_pruned_through_a_link(scratch):
    write_old(scratch, 99, "src/a.py")
    (scratch.root / ".hexagen/cache").mkdir(parents=True)
    for name in ("logs", "cache/tools", "cache/other"):
        (scratch.root / ".hexagen" / name).symlink_to(scratch.root / "src")
    assert tended(scratch).status == "done"
    assert scratch.read("src/a.py") == "old"


def test_a_workspace_that_stays_missing_is_forgotten(shop):
    shop.record()
    shutil.rmtree(shop.scratch.root)
    report = tended(shop.scratch)
    assert known_workspaces() == ([shop.scratch.root], [])
    tended(shop.scratch, report.model_copy(update={"missing_since": days_ago(30)}))
    assert known_workspaces() == ([], [])


@pytest.mark.parametrize(
    ("section", "cron", "mistake"),
    [
        ("", "0 3 * * *", None),
        ("{time: 22:30}", "30 22 * * *", None),
        ("'4:05 '", "5 4 * * *", None),
        ("{cron: '0  5 * * MON'}", "0 5 * * MON", None),
        ("off", None, None),
        ("OFF", None, None),
        ("false", None, None),
        ("{enabled: no, time: 04:00}", None, None),
        ("{time: 25:00}", "0 3 * * *", "config.yaml:1: maintenance.time: '25:00' is not a time of day"),
        ("{cron: '0 0 31 2 *'}", "0 3 * * *", "is not a cron expression"),
        ("{timezone: Mars}", "0 3 * * *", "is not a time zone"),
        ("{tiem: 04:00}", "0 3 * * *", "did you mean 'time'"),
    ],
)
def test_the_schedule_comes_from_the_users_config(own_home, section, cron, mistake):
    (own_home / "config.yaml").write_text(f"maintenance: {section}\n")
    schedule, problem = read_schedule()
    assert (schedule and schedule.cron) == cron
    assert mistake in problem if mistake else problem is None


@pytest.mark.parametrize(("zone", "named"), [("Asia/Kolkata", "Asia/Kolkata"), ("ABC-2", "Etc/GMT-2")])
def test_the_schedule_is_in_local_time(scratch, tmp_path, zone, named):
    scratch.env = {"TZ": zone, "HEXACORE_HOME": str(tmp_path / "unused")}
    assert scratch.cli("engine", "status").json["maintenance"] == f"0 3 * * * ({named})"


def test_a_night_is_owed_from_three_oclock_in_its_zone():
    noon = datetime(2026, 7, 1, 12, tzinfo=UTC)
    assert Schedule("0 3 * * *", "Europe/Madrid").next_after(noon.timestamp()) == noon.timestamp() + 13 * 3600


@pytest.mark.engine
def test_the_scheduler_fires_and_missed_nights_give_one_run(shop, tmp_path, monkeypatch):
    """With an engine of its own, since it stops it."""
    (home := tmp_path / "scheduled").mkdir()
    monkeypatch.setenv("HEXACORE_HOME", str(home))
    scratch, engine = shop.scratch, Engine(home)
    shop.age(shop.record(), 200)

    def deployments():
        return engine.request("POST", "/api/deployments/filter").json()

    def runs(*states):
        time.sleep(0.5)  # Asking ten times a second would take the CPU from the run that is awaited.
        return engine.api("/flow_runs/filter", {"flow_runs": {"state": {"type": {"any_": states}}}})

    try:
        scratch.cli("engine", "start")
        [deployment] = eventually(deployments)
        assert [entry["schedule"]["cron"] for entry in deployment["schedules"]] == ["0 3 * * *"]
        assert runs("PENDING", "RUNNING", "COMPLETED") == [] or datetime.now().hour == 3

        # The first whole minute that leaves 30 seconds to read the config and schedule a run.
        soon = datetime.now(UTC) + timedelta(seconds=90)
        (home / "config.yaml").write_text(f"maintenance: {{time: '{soon:%H:%M}', timezone: UTC}}")
        [fired] = eventually(lambda: runs("COMPLETED"), 300)
        assert fired["auto_scheduled"] is True
        assert fired["deployment_id"] == deployment["id"]
        assert "1 stale lesson" in artifact_of(engine, fired["id"])
        assert "1 stale lesson" in scratch.call("resume_session")["briefing"]

        # Two nights pass while the engine is down.
        queued = eventually(lambda: len(found := runs("SCHEDULED")) >= 2 and found)
        scratch.cli("engine", "stop")
        _backdate(home, days=2)
        scratch.env["HEXACORE_ENGINE_IDLE_SECONDS"] = "2"
        scratch.cli("ui", "--no-browser")
        # Nothing asks it anything from here on, so it leaves as soon as it may.
        eventually(lambda: not is_alive(engine.record["pid"], engine.record["processStarted"]), 600)
        states = dict(_sql(home, "SELECT id, state_type FROM flow_run"))
        nights = sorted(queued, key=lambda night: night["expected_start_time"])[:2]
        assert [states.get(night["id"]) for night in nights] == [None, "COMPLETED"]
        assert [state for state in states.values() if state != "SCHEDULED"] == ["COMPLETED"] * 2
    finally:
        scratch.cli("engine", "stop")


def _sql(home, statement):
    with closing(sqlite3.connect(home / "engine/prefect/prefect.db")) as database, database:
        return database.execute(statement).fetchall()


def _backdate(home, days):
    earlier = ", ".join(
        f"{column} = strftime('%Y-%m-%d %H:%M:%S.000000', {column}, '-{days} days')"
        for column in ("expected_start_time", "next_scheduled_start_time")
    )
    _sql(home, f"UPDATE flow_run SET {earlier}, idempotency_key = id WHERE state_type = 'SCHEDULED'")
    # Prefect makes a run wait for the time that is in its state.
    due = "strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(state_details, '$.scheduled_time'), '-{} days')"
    details = f"json_set(state_details, '$.scheduled_time', {due.format(days)})"
    _sql(home, f"UPDATE flow_run_state SET state_details = {details} WHERE type = 'SCHEDULED'")
    os.utime(home / "engine/maintained", (time.time() - days * 86_400,) * 2)
