"""Submitted runs on a real pool. The tests share one cluster and its two workers."""

import os
import secrets
import signal
import uuid

import psutil
import pytest

from tests.support import mcp
from tests.support.hanging import are_gone
from tests.support.toolchains import require
from tests.support.workspace import Scratch, eventually
from tests.team.cluster import POOL, POSTGRES, running_cluster
from tests.team.remotes import SHOP, Remote, before_the_checks, stacks

pytestmark = pytest.mark.engine

# Of no known shape, so that only knowing its value can hide it.
TOKEN = f"plain{secrets.token_hex(6)}"
RED = {"tests/test_red.py": "def test_red():\n    assert 1 + 1 == 3\n"}
UNUSED_IMPORT = {"shop/cart.py": "import os\n\nTOTAL = 1\n"}
NOSY = {
    "tests/test_nosy.py": """
        import os

        def test_shows_its_environment():
            ours = [name for name in os.environ if name.startswith(("PREFECT_", "HEXACORE_ENGINE"))]
            raise AssertionError(f"ours {ours}, saw {os.environ['FORGE_TOKEN']}")
    """
}
UNTIDY = {"tests/test_untidy.py": "def test_litters():\n    open('litter.txt', 'w').close()\n"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require(POSTGRES, "PostgreSQL")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.before_deploying = cluster.hexacore("submit", "/srv/shop.git", "main", "fix")
        cluster.deployed = cluster.hexacore("deploy", "--pool", POOL).json
        for name in ("first", "second"):
            cluster.start_worker(name, FORGE_TOKEN=TOKEN)
        yield cluster


def submit(cluster, remote, ref, *task):
    output = cluster.hexacore("submit", getattr(remote, "url", remote), ref, *task)
    assert output.code in (0, 2), output.stderr
    return output.json["runId"]


def from_the_form(cluster, flow, **parameters):
    deployment = cluster.api(f"/deployments/name/{flow}/on-{POOL}")["id"]
    return cluster.request(f"/deployments/{deployment}/create_flow_run", {"parameters": parameters})


def ended(cluster, run_id):
    output = cluster.hexacore("runs", run_id, "--wait", 1200)
    assert output.code == (0 if output.json["state"] == "completed" else 2)
    return output.json


def states(run):
    return {step["name"]: step["state"] for step in run["steps"]}


def clones(cluster):
    return [path for path in (cluster.folder / "worker-home/clones").iterdir() if path.is_dir()]


@pytest.mark.toolchain
def test_deploying_again_changes_nothing_and_keeps_what_the_team_added(cluster):
    def registered():
        deployments = {
            deployment["id"]: deployment["job_variables"]
            for deployment in cluster.api("/deployments/filter", {})
        }
        return deployments, {
            automation["id"]: automation["updated"] for automation in cluster.api("/automations/filter", {})
        }

    assert "run `hexacore deploy --pool NAME` first" in cluster.before_deploying.stderr
    assert cluster.deployed["deployments"] == [
        f"{flow}/on-team" for flow in ("orchestrate_task", "auto_fix", "maintenance")
    ]
    assert cluster.deployed["poolCreated"] is True
    assert cluster.api(f"/work_pools/{POOL}")["type"] == "process"
    maintenance = cluster.api("/deployments/name/maintenance/on-team")["id"]
    schedule = {"schedule": {"cron": "0 3 * * *"}, "active": False}
    cluster.api(f"/deployments/{maintenance}/schedules", [schedule])
    before = registered()

    assert cluster.hexacore("deploy", "--pool", POOL).json == cluster.deployed | {"poolCreated": False}
    assert registered() == before
    assert [len(ids) for ids in before] == [3, 2]
    assert len(cluster.api(f"/deployments/{maintenance}/schedules")) == 1
    unknown = cluster.hexacore("submit", "/srv/shop.git", "main", "fix", "--pool", "tean")
    assert "did you mean 'team'" in unknown.stderr
    assert "There is no run" in cluster.hexacore("runs", uuid.uuid4()).stderr


def test_twenty_runs_all_end_right(cluster, tmp_path):
    shop = Remote(tmp_path, "shop", SHOP | UNTIDY)
    tag, pull = shop.push("refs/tags/v1"), shop.push("refs/pull/7/head")
    shop.push("lint", UNUSED_IMPORT)
    shop.push("red", RED)
    shop.push("nosy", NOSY)
    guarded = Remote(tmp_path, "guarded", SHOP)
    guarded.hook("pre-receive", 'echo "no pushing with $FORGE_TOKEN"; exit 1')
    needy = Remote(tmp_path, "needy", SHOP | needs_setup())
    before = shop.branches()
    add = ("orchestrate", "python")
    form = {"repository": shop.url, "slices": ["forms"], "branch": "", "targetStack": None}
    submitted = {
        "green": submit(cluster, shop, "main", *add, "orders,bills", "--description", "Sell $(it); {{ x }}"),
        "tag": submit(cluster, shop.path, "v1", *add, "tags", "--branch", "feature/año"),
        "commit": submit(cluster, shop, shop.base[:10], *add, "commits"),
        "pull": submit(cluster, shop, "refs/pull/7/head", *add, "pulls"),
        "form": from_the_form(cluster, "orchestrate_task", **form).json()["id"],
        "rival": submit(cluster, shop, "main", *add, "rivals", "--branch", "contested"),
        "other rival": submit(cluster, shop, "main", *add, "others", "--branch", "contested"),
        "mended": submit(cluster, shop, "lint", *add, "carts", "--checks", "lint"),
        "red": submit(cluster, shop, "red", *add, "reds", "--no-fix"),
        "nosy": submit(cluster, shop, "nosy", "fix"),
        "fixed": submit(cluster, shop, "lint", "fix", "--checks", "lint"),
        "set up": submit(cluster, needy, "HEAD", "fix"),
        "bad ref": submit(cluster, shop, "nowhere", *add, "orders"),
        "bad url": submit(cluster, tmp_path / "missing.git", "main", "fix"),
        "bad stack": submit(cluster, shop, "main", "orchestrate", "pyhton", "orders"),
        "taken": submit(cluster, shop, "main", *add, "orders", "--branch", "lint"),
        "refused": submit(cluster, guarded, "main", *add, "orders"),
        "pasted": from_the_form(cluster, "orchestrate_task", **form, description=pasted()).json()["id"],
        "lessons": submit(cluster, shop, "main", "maintain"),
        "machine": from_the_form(cluster, "maintenance").json()["id"],
    }
    runs = {name: ended(cluster, run_id) for name, run_id in submitted.items()}
    results = {name: run.get("result", {}) for name, run in runs.items()}
    winner, loser = sorted(("rival", "other rival"), key=lambda name: runs[name]["state"])
    green = {"green", "tag", "commit", "pull", "form", winner, "mended", "fixed"}

    assert {name: run["state"] for name, run in runs.items()} == {
        name: "completed" if name in {*green, "set up", "lessons", "machine"} else "failed" for name in runs
    }
    assert {cluster.worker_of(run_id) for run_id in submitted.values()} == {"first", "second"}
    pushed = {name: result for name, result in results.items() if result.get("branch")}
    assert pushed.keys() == {*green, "red"}
    assert shop.branches() == before | {result["branch"]: result["commit"] for result in pushed.values()}
    assert list(guarded.branches()) == ["main"]
    assert list(needy.branches()) == ["main"]
    assert clones(cluster) == []
    for name, base in {"green": shop.base, "tag": tag, "commit": shop.base, "pull": pull}.items():
        assert shop.git("rev-parse", f"{results[name]['commit']}^") == results[name]["baseCommit"] == base

    first = results["green"]
    assert first["branch"] == f"hexacore/add-orders-bills-{submitted['green'][-8:]}"
    assert first["success"] is True
    assert first["qa"][0]["status"] == "passed"
    assert first["runId"] == submitted["green"]
    steps = ["clone", "rules", "scaffold:orders", "scaffold:bills", "audit", "qa:test", "auto_fix", "push"]
    assert states(runs["green"]) == dict.fromkeys(steps, "completed") | {"auto_fix": "skipped"}
    committed = shop.changed_by(first["commit"])
    assert [path for path in committed if not path.startswith(".hexagen/")] == [
        f["path"] for f in first["files"]
    ]
    assert f".hexagen/plans/{first['planId']}.md" in committed
    assert "Add orders, bills\n\nSell $(it); {{ x }}" in shop.git("log", "-1", "--format=%B", first["commit"])
    assert shop.git("log", "-1", "--format=%s", results["red"]["commit"]) == "Not green: Add reds"
    assert results["mended"]["fixStatus"] == "fixed"
    assert results["fixed"]["status"] == "fixed"
    for name in ("mended", "fixed"):
        assert shop.git("show", f"{results[name]['commit']}:shop/cart.py") == "TOTAL = 1"
    assert results["set up"]["status"] == "already_green"
    assert results["nosy"]["status"] == "needs_patch"
    assert "ours [], saw [env:FORGE_TOKEN]" in results["nosy"]["qa"][0]["failures"][0]["errorMessage"]
    assert [entry["root"] for entry in results["lessons"]["workspaces"]] == [shop.url]
    for name, cause in {
        "bad ref": "no branch, tag or commit 'nowhere'",
        "bad url": "can't be cloned",
        "bad stack": "did you mean 'python'",
        "taken": "The branch lint exists already",
        loser: "The branch contested exists already",
        "refused": "no pushing with [env:FORGE_TOKEN]",
        "pasted": "seems to hold a credential",
    }.items():
        assert cause in runs[name]["error"]
    assert results["refused"]["success"] is False

    with_password = from_the_form(cluster, "auto_fix", repository=f"http://me:{TOKEN}@127.0.0.1/shop.git")
    assert with_password.status_code == 409
    stored = cluster.everything_stored()
    assert "test_shows_its_environment" in stored
    assert [secret for secret in (TOKEN, cluster.password, pasted()[-36:]) if secret in stored] == []

    # A red branch holds its plan, so the work goes on in any checkout.
    shop.author.git("pull", "-q", "--ff-only", shop.url, "red")
    shop.author.git("fetch", "-q", shop.url, results["red"]["branch"])
    shop.author.git("checkout", "-q", "FETCH_HEAD")
    shop.author.replace("tests/test_red.py", "== 3", "== 2")
    resumed = cluster.hexacore("--workspace", shop.author.root, "resume", results["red"]["planId"]).json
    assert resumed["success"] is True
    assert resumed["files"] == []


def pasted():
    return "Sign in with ghp_" + "R8x2Kq9LmZ4t" * 3


def needs_setup():
    setup = {"task": "command", "run": ["touch", "installed"]}
    check = {"run": ["test", "-f", "installed"], "report": "exit-code"}
    return stacks(pipelines={"orchestrate": {"setup": setup}}, checks={"test": check})


class Stuck:
    """A repository whose runs wait in their second step until they are released."""

    def __init__(self, cluster, folder):
        self._cluster, self._pid, self._released = cluster, folder / "pid", folder / "released"
        script = f"echo $$ >{self._pid}.new; mv {self._pid}.new {self._pid}; test -f {self._released}"
        self.remote = Remote(folder, "stuck", SHOP | before_the_checks("sh", "-c", f"{script} || sleep 999"))

    def submit(self):
        return submit(
            self._cluster, self.remote, "main", "orchestrate", "python", "orders", "--branch", "new"
        )

    def start(self):
        """The run, its worker's name, and the process of its step."""
        run_id = self.submit()
        eventually(self._pid.exists, 600)
        step = psutil.Process(int(self._pid.read_text()))
        self._pid.unlink()
        return run_id, self._cluster.worker_of(run_id), step

    def release(self):
        self._released.touch()


@pytest.mark.anyio
async def test_an_agent_elsewhere_follows_and_cancels_a_run(cluster, tmp_path, scratch):
    stuck = Stuck(cluster, tmp_path)
    run_id, _, step = stuck.start()
    eventually(lambda: states(cluster.hexacore("runs", run_id).json).get("setup") == "running")
    async with mcp.connect(Scratch(scratch.root, cluster.environment)) as client:
        running = await mcp.call(client, "get_run", runId=run_id)
        assert running["state"] == "running"
        assert running["tool"] == "orchestrate_task"
        assert states(running)["clone"] == "completed"
        assert (await mcp.call(client, "cancel_run", runId=run_id))["state"] == "cancelled"
    eventually(lambda: are_gone([step]) and not clones(cluster))
    assert ended(cluster, run_id)["state"] == "cancelled"
    assert list(stuck.remote.branches()) == ["main"]


def test_a_killed_worker_leaves_a_crashed_run_that_can_be_submitted_again(cluster, tmp_path):
    stuck = Stuck(cluster, tmp_path)
    assert cluster.hexacore("deploy", "--pool", POOL, "--crash-after", 15).code == 0
    with_its_machine, name, orphan = stuck.start()
    alone, other, step = stuck.start()
    # As when the power fails, nothing is left that could tell the server.
    os.killpg(cluster.workers[name].pid, signal.SIGKILL)
    cluster.workers[other].kill()

    assert ended(cluster, alone)["error"] == "Its worker died or was stopped."
    assert are_gone([step])
    crashed = ended(cluster, with_its_machine)
    assert crashed["error"] == "Its worker gave no sign of life for 15 s."
    assert states(crashed)["setup"] == "crashed"
    for run_id in (alone, with_its_machine):
        assert cluster.api(f"/flow_runs/{run_id}")["state_type"] == "CRASHED"
    assert list(stuck.remote.branches()) == ["main"]
    assert len(clones(cluster)) == 1

    waiting = stuck.submit()
    assert "waits for a worker" in cluster.hexacore("runs", waiting).json["nextActions"][0]
    assert cluster.hexacore("cancel", waiting).json["state"] == "cancelled"

    stuck.release()
    cluster.hexacore("deploy", "--pool", POOL)
    cluster.start_worker("third")
    again = ended(cluster, stuck.submit())
    assert again["state"] == "completed"
    assert again["result"]["commit"] == stuck.remote.branches()["new"]
    assert are_gone([orphan])
    assert clones(cluster) == []


def test_a_secret_in_a_description_does_not_reach_the_server(cluster, tmp_path):
    secret = cluster.password  # The submitter has it in HEXACORE_ENGINE_AUTH.
    task = ("orchestrate", "python", "orders", "--description", f"Call the forge with {secret}")
    run_id = submit(cluster, tmp_path / "absent.git", "main", *task)
    stored = str(cluster.api(f"/flow_runs/{run_id}"))
    assert "Call the forge with" in stored
    assert secret not in stored
    assert ended(cluster, run_id)["state"] == "failed"
