"""Flows that report to a team's server or to Prefect Cloud."""

import base64
import json
import socket

import pytest

from hexacore.flows.engine.connection import external_connection
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.processes import child_environment
from tests.faults.engine_stand_ins import ACCOUNT, CLOUD_PATH, WORKSPACE, Cloud, answering, http
from tests.support.engine import flow_run_id
from tests.support.hanging import add_hanging_test, await_hang, release

SECRET = "s3cret-9f2"


@pytest.fixture
def refusal(scratch, tmp_path, monkeypatch):
    """What a flow says of a server. It must write nothing, start no engine and show no credentials."""
    monkeypatch.setenv("HEXACORE_HOME", str(tmp_path / "home"))

    def refused(url, credentials=f"team:{SECRET}"):
        monkeypatch.setenv("HEXACORE_ENGINE_URL", url)
        monkeypatch.setenv("HEXACORE_ENGINE_AUTH", credentials)
        with pytest.raises(HexaCoreError) as error:
            scratch.call("orchestrate_task", description="Sell", targetStack="python", sliceName="orders")
        message = str(error.value)
        assert SECRET not in message
        assert base64.b64encode(f"team:{SECRET}".encode()).decode() not in message
        assert not [*(scratch.root / ".hexagen").glob("[pr]*"), *scratch.tree()]
        assert not (tmp_path / "home/engine").exists()
        return message

    return refused


@pytest.fixture
def cloud(scratch, engine, tmp_path):
    scratch.cli("engine", "start")
    server = Cloud(engine, f"pnu_{SECRET}")
    scratch.env = {
        "HEXACORE_HOME": str(tmp_path / "home"),
        "HEXACORE_ENGINE_URL": server.url + CLOUD_PATH,
        "HEXACORE_ENGINE_AUTH": f"pnu_{SECRET}",
    }
    yield server
    server.stop()


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda request: http(401, request), "refused the credentials (401); set HEXACORE_ENGINE_AUTH"),
        (lambda request: http(403, request), "refused the credentials (403)"),
        (lambda request: http(404, request), "does not answer as a Prefect API"),
        (lambda request: http(503, request), "answered 503"),
        (lambda _: http(200, b"<html>Welcome</html>"), "does not answer as a Prefect API"),
        (lambda _: http(200, b'{"status": "ok"}'), "does not answer as a Prefect API"),
        (lambda _: http(200, b'"2.20.1"'), "Prefect 2"),
        (lambda request: request, "does not answer as a Prefect API"),
    ],
)
def test_a_server_that_refuses_or_is_no_prefect_is_named_as_such(refusal, answer, words):
    with answering(answer) as url:
        assert words in (message := refusal(f"{url}/api"))
        assert f"{url}/api" in message
        assert words in refusal(url.replace("//", f"//team:{SECRET}@"), "")


def test_a_server_that_is_down_or_silent_is_given_up(refusal, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "can't be reached" in refusal(f"http://127.0.0.1:{closed.getsockname()[1]}/api")
    monkeypatch.setattr("hexacore.flows.engine.reachability.PATIENCE_SECONDS", 0.2)
    with answering(lambda _: None) as url:
        assert "no answer in time" in refusal(f"{url}/api")


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:4200/api",
        "http://",
        "http://127.0.0.1:port/api",
        "http://127.0.0.1:99999/api",
        "http://[::1/api",
        "http://127.0.0.1 :4200",
        f"postgresql://team:{SECRET}@127.0.0.1/prefect",
        f"http://127.0.0.1:1/{SECRET}@127.0.0.1/api",
        f"http://127.0.0.1/api?key={SECRET}",
    ],
)
def test_a_malformed_url_is_not_quoted(refusal, url):
    assert "HEXACORE_ENGINE_URL is not the URL of an API; write it as" in refusal(url)


def test_the_links_of_cloud_and_of_a_server(monkeypatch):
    def read(url, credentials="pnu_key"):
        monkeypatch.setenv("HEXACORE_ENGINE_URL", url)
        monkeypatch.setenv("HEXACORE_ENGINE_AUTH", credentials)
        return external_connection()

    cloud = read(f" https://api.prefect.cloud{CLOUD_PATH}/\n")
    page = f"https://app.prefect.cloud/account/{ACCOUNT}/workspace/{WORKSPACE}"
    assert cloud.run_url("1") == f"{page}/runs/flow-run/1"
    assert cloud.api_url == f"https://api.prefect.cloud{CLOUD_PATH}"
    assert "pnu_key" not in repr(cloud)
    with pytest.raises(HexaCoreError, match="needs an API key"):
        read(cloud.api_url, "")
    with pytest.raises(HexaCoreError, match="names no workspace's API"):
        read(page)

    server = read("https://team:p%40ss@ci.invalid/prefect/api/", "")
    assert server.api_url == "https://ci.invalid/prefect/api"
    assert server.credentials == "team:p@ss"
    assert server.run_url("1") == "https://ci.invalid/prefect/v2/runs/flow-run/1"
    assert not {"HEXACORE_ENGINE_URL", "HEXACORE_ENGINE_AUTH"} & child_environment().keys()


@pytest.mark.engine
def test_a_flow_reports_to_cloud_with_its_key(scratch, engine, cloud):
    output = scratch.cli("orchestrate", "python", "orders")
    result = output.json
    page = f"{cloud.url}/account/{ACCOUNT}/workspace/{WORKSPACE}/runs/flow-run/{flow_run_id(result)}"
    assert result["success"] is True
    assert result["uiUrl"] == page
    assert output.stderr == ""
    assert engine.flow_run(result)["state_type"] == "COMPLETED"
    assert cloud.events.count("prefect.task-run.Completed") == 4
    assert {"logs/", "artifacts/"} <= set(cloud.paths)
    assert "csrf-token" not in cloud.paths
    assert scratch.cli("ui", result["runId"], "--no-browser").json["url"] == page
    status = scratch.cli("engine", "status").json
    assert status["running"] is False
    assert status["reportsTo"] == cloud.url + CLOUD_PATH
    written = [path for path in scratch.root.parent.rglob("*") if path.is_file()]
    assert [path for path in written if SECRET.encode() in path.read_bytes()] == []

    scratch.env["HEXACORE_ENGINE_AUTH"] = "pnu_expired"
    assert "an API key for that workspace" in scratch.cli("orchestrate", "python", "invoices").stderr


@pytest.mark.engine
def test_a_run_outlives_its_server(scratch, cloud):
    add_hanging_test(scratch)
    with scratch.start("orchestrate", "python", "orders", "--checks", "test,build") as process:
        try:
            await_hang(scratch)
            cloud.stop()
        finally:
            release(scratch)
        stdout, stderr = process.communicate(timeout=300)
    result = json.loads(stdout)
    assert result["success"] is True
    assert stderr == ""
    assert "The engine stopped answering" in result["nextActions"][0]
