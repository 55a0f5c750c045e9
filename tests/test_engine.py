import json
import os
import socket
import stat
import sys

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hexacore.workspace.disk import write_atomically
from hexacore.workspace.processes import start_time
from tests.support.engine import Engine
from tests.support.hanging import add_hanging_test, are_gone, await_hang, release
from tests.support.toolchains import require_program
from tests.support.workspace import eventually

pytestmark = pytest.mark.engine


@pytest.fixture
def running(scratch, engine):
    assert scratch.cli("engine", "start").json["running"]
    return engine


@pytest.fixture
def page():
    chromium = require_program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        expect.set_options(timeout=60_000)
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        page.set_default_timeout(90_000)
        yield page
        browser.close()


def test_it_listens_on_loopback_behind_a_private_password(scratch, running, home):
    status = scratch.cli("engine", "status").json
    assert status["url"] == running.url
    assert status["pid"] == running.record["pid"]
    sockets = psutil.Process(status["pid"]).net_connections()
    addresses = [address for link in sockets for address in (link.laddr, link.raddr) if address]
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    assert stat.S_IMODE((home / "engine/password").stat().st_mode) == 0o600
    assert running.request("POST", "/api/flow_runs/filter", signed_in=False).status_code == 401
    assert running.request("POST", "/hexacore/login", signed_in=False, content="/v2/runs").status_code == 401
    assert running.request("POST", "/api/flow_runs/filter").status_code == 200
    assert running.api("/admin/settings")["server"]["analytics_enabled"] is False


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_password(running, headers):
    for method, path in (("POST", "/api/flow_runs/filter"), ("GET", "/api/health"), ("GET", "/v2/runs")):
        assert running.request(method, path, headers=headers).status_code == 403


def test_a_foreign_origin_gets_no_websocket(running):
    with pytest.raises(InvalidStatus, match="403"):
        connect(
            f"{running.url.replace('http', 'ws')}/api/events/out", origin="http://other.invalid", proxy=None
        )


@pytest.mark.toolchain
def test_ui_signs_the_browser_in_and_shows_the_runs_steps(scratch, engine, page):
    scratch.write(
        {"tests/test_red.py": "def test_red():\n    assert '![x](http://image.invalid/x.png)' == ''\n"}
    )
    result = scratch.cli("orchestrate", "python", "orders,invoices").json
    engine.tasks(result, 5)
    opened = scratch.root / "opened"
    scratch.write(
        {"browser.py": f"import sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\nprint('noise')\n"}
    )
    scratch.env["BROWSER"] = f"{sys.executable} browser.py %s"
    link = scratch.cli("ui", result["runId"]).json["url"]
    assert opened.read_text() == link
    assert engine.credentials.partition(":")[2] not in link

    requested = []
    page.on("requestfinished", lambda request: requested.append(request.url))
    page.goto(link)
    page.wait_for_url(f"{result['uiUrl']}*")
    expect(page.get_by_text("Failed").first).to_be_visible()
    page.get_by_role("tab", name="Task Runs").click()
    for step in result["steps"]:
        expect(page.get_by_role("link", name=step["name"].rpartition("/")[2], exact=True)).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("failures", exact=True).first.click()
    expect(page.get_by_text("tests/test_red.py::test_red").first).to_be_visible()
    assert [url for url in requested if not url.startswith((engine.url, "blob:", "data:"))] == []
    assert page.goto(link).status == 403


@pytest.mark.toolchain
def test_the_cancel_button_ends_the_test_processes(scratch, page):
    add_hanging_test(scratch)
    with scratch.start("orchestrate", "python", "orders") as process:
        try:
            processes = await_hang(scratch)
            [run] = scratch.call("get_run")["runs"]
            page.goto(scratch.cli("ui", run["runId"], "--no-browser").json["url"])
            page.get_by_role("button", name="Open menu").first.click()
            page.get_by_role("menuitem", name="Cancel").click()
            page.get_by_role("button", name="Cancel Flow Run").click()
            assert json.loads(process.communicate(timeout=120)[0])["state"] == "cancelled"
            assert are_gone(processes)
        finally:
            release(scratch)


def test_flows_can_report_to_a_server_named_in_the_environment(scratch, running, tmp_path):
    scratch.env = {"HEXACORE_HOME": str(tmp_path / "home"), "HEXACORE_ENGINE_URL": f"{running.url}/api"}
    refused = scratch.cli("orchestrate", "python", "orders")
    assert refused.code == 1
    assert scratch.tree() == {}
    assert "did not take the run" in refused.stderr
    scratch.env["HEXACORE_ENGINE_AUTH"] = running.credentials
    assert running.flow_run(scratch.cli("orchestrate", "python", "orders").json)["state_type"] == "COMPLETED"
    assert not scratch.cli("engine", "status").json["running"]


def test_the_life_of_an_engine(scratch, tmp_path):
    """In a home of its own, since it stops engines."""
    home = tmp_path / "home"
    scratch.env = {"HEXACORE_HOME": str(home), "PREFECT_SERVER_API_PORT": "broken"}
    scratch.write({"pyproject.toml": "[broken"})
    engine = Engine(home)

    def start():
        return scratch.cli("engine", "start").json

    def pretend(**fields):
        # The engine saves its record again when its start is over, or if it finds half of one.
        eventually(lambda: not engine.record["starting"])
        write_atomically(home / "engine/engine.json", json.dumps(engine.record | fields).encode())

    assert scratch.cli("engine", "status").json["running"] is False
    try:
        starters = [scratch.start("engine", "start") for _ in range(3)]
        first, *others = [json.loads(starter.communicate()[0]) for starter in starters]
        assert others == [first, first]

        psutil.Process(first["pid"]).kill()
        eventually(lambda: not scratch.cli("engine", "status").json["running"])
        second = start()
        assert second["url"] == first["url"]
        assert second["pid"] != first["pid"]

        pretend(version="999.0")
        assert start()["pid"] == second["pid"]
        pretend(version="0.0.1")
        lease = {"runId": "busy", "pid": os.getpid(), "processStarted": start_time()}
        (home / "engine/leases").mkdir()
        (home / "engine/leases/busy.json").write_text(json.dumps(lease))
        assert start()["pid"] == second["pid"]
        (home / "engine/leases/busy.json").unlink()
        third = start()
        assert third["url"] == first["url"]
        assert third["version"] == first["version"]
        assert third["pid"] != second["pid"]

        assert scratch.cli("engine", "stop").json["running"] is False
        scratch.env["HEXACORE_ENGINE_IDLE_SECONDS"] = "20"
        with socket.create_server(("127.0.0.1", engine.record["port"])):
            assert scratch.cli("ui", "--no-browser").code == 0
        assert engine.url != first["url"]
        eventually(lambda: not scratch.cli("engine", "status").json["running"])
    finally:
        scratch.cli("engine", "stop")
