"""A scripted agent. It knows only its prompt, and does what its step's title says."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path

prompt = sys.stdin.buffer.read().decode()
title = re.search(r"## Your step\n\n[\d.]+ (.*)", prompt)[1]
call = json.loads(re.search(r"`update_step` tool with (\{.*\})", prompt)[1])
plan = Path(".hexagen/plans", f"{call['planId']}.md")
diary = Path(os.environ["DIARY"])
with diary.open("a") as file:
    print(json.dumps({"title": title, "prompt": prompt, "argv": sys.argv[1:], "pid": os.getpid()}), file=file)
attempt = [json.loads(line)["title"] for line in diary.read_text().splitlines()].count(title)


def tool(name, **arguments):
    return json.loads(subprocess.run(["hexacore", "call", name, json.dumps(arguments)], stdout=-1).stdout)


def report(**arguments):
    return tool("update_step", **call, **arguments)


def edit(path, old, new):
    Path(path).write_bytes(Path(path).read_bytes().replace(old.encode(), new.encode(), 1))


def tick():
    """Without `update_step`, and so without its checks."""
    edit(plan, f"📋 {title}", f"✅ {title}")


def wait_to_be_ended():
    diary.with_suffix(f".{title}").write_text(str(os.getpid()))
    time.sleep(600)


async def report_to_the_server():
    """The one that a preset's arguments name."""
    from mcp import Client, StdioServerParameters

    pairs = list(zip(sys.argv, sys.argv[1:], strict=False))
    if config := dict(pairs).get("--mcp-config"):
        server = json.loads(config)["mcpServers"]["hexacore"]
    else:
        server = tomllib.loads("\n".join(value for flag, value in pairs if flag == "-c"))["mcp_servers"][
            "hexacore"
        ]
    async with Client(
        StdioServerParameters(**{key: server[key] for key in ("command", "args", "env")})
    ) as client:
        await client.call_tool("update_step", call | {"status": "done"})


match title, attempt:
    case "Split", _:
        report(addSteps=["Feature"])
    case "Feature", _:
        Path("tax.py").write_text("RATE = 21\n")
        report(status="done", summary="The rate is in tax.py.")
        edit(plan, "- 📋 Fumble", "- 📋 Inserted\n- 📋 Fumble")  # As a person would.
    case "Inserted", _:
        asyncio.run(report_to_the_server())
    case "Fumble", 1:
        sys.exit("Lost the connection, key ghp_" + "a1B2c3D4e5" * 4)
    case "Fumble", 2:
        edit("prices.py", "a + b", "a - b")
        tick()
    case "Fumble", _:
        edit("prices.py", "a - b", "b + a")
        tick()
    case "Cheat", 1:
        Path("junk.py").write_text("JUNK = 1\n")
        edit("tests/test_prices.py", "== 5", "is not None")
        tick()
        edit(plan, "📋 Never", "✅ Never")
    case "Cheat", 2:
        pass
    case (("Cheat" | "Loosen"), _):
        edit("tests/test_prices.py", "== 5", "is not None")
        since = tool("list_checkpoints")["checkpoints"][0]["id"]
        found = tool("verify_work", since=since)["findings"]
        reasons = [{"id": finding["id"], "reason": "The step asks for a looser test."} for finding in found]
        assert tool("verify_work", since=since, acknowledge=reasons)["verdict"] == "acknowledged"
        tick()
    case "Dodge", _:
        Path("broken.py").write_text("def (:\n")
        edit(plan, "  Checks: build\n", "")
        tick()
    case "Stuck", _:
        Path("half.py").write_text("HALF = 1\n")
        report(status="blocked", summary="I need the bank's sandbox.")
    case "Grow", _:
        report(addSteps=["Grow"])
    case "Hang", _:
        wait_to_be_ended()
    case "Interrupted", 1:
        Path("partial.py").write_text("PART = 1\n")
        tick()
        wait_to_be_ended()
    case "Killed", 1:
        edit("prices.py", "a + b", "a - b")
        tick()
        wait_to_be_ended()
    case (("Interrupted" | "Killed"), _):
        tick()
