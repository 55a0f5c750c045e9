"""The loop, with the user's model behind a local server."""

import json
import threading
from dataclasses import replace

import pytest

from hexacore.models.errors import CancelledError, HexaCoreError
from hexacore.models.sampling import Reply
from hexacore.tasks.fix.llm import Endpoint, read_reply
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.workspace.user_env import user_setting
from tests.fix.model_server import completion, serving
from tests.fix.support import BREAK_LABEL, FIX, PRICING, repaired, reply

KEY = "not-a-real-key"


def error(status, message="No.", code="error", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, named, {"error": {"type": code, "message": message}}


def outcomes(repair):
    return repair.status, [attempt.outcome for attempt in repair.attempts]


def ask(scratch):
    return user_setting("model", Endpoint).ask(scratch.context(), "Help.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("api", "path", "header", "value", "form"),
    [
        ("anthropic", "/v1/messages", "x-api-key", KEY, "output_config"),
        ("openai", "/v1/chat/completions", "authorization", f"Bearer {KEY}", "response_format"),
    ],
)
def test_each_api_fixes_and_its_key_stays_out_of_the_checks(
    shop, own_home, monkeypatch, api, path, header, value, form
):
    monkeypatch.setenv("HEXACORE_MODEL_KEY", KEY)
    test = "import os\n\ndef test_key():\n    assert 'HEXACORE_MODEL_KEY' not in os.environ\n"
    shop.write({"tests/test_key.py": test})
    with serving(own_home, api, reply(FIX)) as requests:
        assert outcomes(repaired(shop)) == ("fixed", ["kept"])
    [request] = requests
    assert request["path"] == path
    assert request["headers"][header] == value
    assert request["body"]["model"] == "scripted"
    assert request["body"]["max_tokens"] == 8192
    assert form in request["body"]
    assert "cents + cents // 10" in request["body"]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("api", "script", "requests_made", "refusal"),
    [
        ("anthropic", [error(529, retry_after="0.01"), error(429, retry_after="0.01"), "ok"], 3, None),
        ("openai", [error(503), "ok"], 2, None),
        ("openai", [error(500, "Broken.", retry_after="0")] * 3, 3, "answered 500: Broken."),
        ("openai", [error(429, "Pay up.", "insufficient_quota")], 1, "answered 429: Pay up."),
        ("anthropic", [error(429, retry_after="3600")], 1, "answered 429"),
        ("anthropic", [error(500, x_should_retry="false")], 1, "answered 500"),
        ("anthropic", [error(400, "Too long.")], 1, "answered 400: Too long."),
        ("openai", [error(401, f"{KEY} is wrong.")], 1, "*** is wrong. Check the key in MY_KEY."),
        ("openai", [error(401, "." * 290 + KEY)], 1, ".*** Check the key"),
        ("openai", [(200, {}, {"choices": []})], 1, "not one of the openai API"),
        ("anthropic", [(200, {}, {"content": [], "stop_reason": "refusal"})], 1, "declined"),
    ],
)
def test_only_passing_troubles_are_tried_again(
    scratch, own_home, monkeypatch, api, script, requests_made, refusal
):
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(own_home, api, *script, keyEnv="MY_KEY") as requests:
        answer = ask(scratch)
    assert len(requests) == requests_made
    assert refusal in answer.refusal if refusal else answer == Reply(text="ok")


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_a_reply_at_the_token_limit_is_cut_off(scratch, own_home, api):
    with serving(own_home, api, (200, {}, completion(api, "{}", cut_off=True))):
        assert ask(scratch).cut_off


def test_a_model_that_is_down_leaves_the_patch_to_the_agent(shop, own_home):
    with serving(own_home, "openai", retries=0):
        pass
    repair = repaired(shop)
    assert outcomes(repair) == ("needs_patch", ["rejected"])
    assert "ConnectError" in repair.attempts[0].reason
    assert PRICING in repair.brief


def test_a_cancel_does_not_wait_for_the_model(scratch, own_home):
    asked, over = threading.Event(), threading.Event()
    with serving(own_home, "openai", lambda: (asked.set(), over.wait(), "late")[-1]):
        with pytest.raises(CancelledError):
            user_setting("model", Endpoint).ask(replace(scratch.context(), cancelled=asked.is_set), "Help.")
        over.set()


def test_a_model_that_outlasts_its_step_is_a_failed_attempt(shop, own_home, monkeypatch):
    monkeypatch.setattr(Endpoint, "ask", lambda _self, context, _brief: context.within(-1).raise_if_stopped())
    with serving(own_home, "openai"):
        assert outcomes(repaired(shop)) == ("needs_patch", ["rejected"])


def test_a_project_cannot_choose_the_model_and_a_mistake_in_the_settings_is_named(shop, own_home):
    with serving(own_home, "openai") as requests:
        (own_home / "config.yaml").rename(shop.root / "config.yaml")
        shop.write({".hexagen/config.yaml": shop.read("config.yaml")})
        assert outcomes(repaired(shop)) == ("needs_patch", [])
        assert requests == []
    (own_home / "config.yaml").write_text("model:\n  api: openai\n  name: x\n  url: localhost:11434\n")
    with pytest.raises(HexaCoreError, match=r"config\.yaml:4: model\.url: write the whole address"):
        repaired(shop)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("You should subtract the discount.", "prose"),
        ("", "empty"),
        (reply(FIX)[:-9], "cut off"),
        (f"```json\n{reply(FIX)}\n```", "wrapped in code fences"),
        (f"{reply(FIX)} Hope that helps!", "not one JSON object"),
        ('{"edits": [{"file": "a.py", "search": "x"}]}', r"edits\.0\.replace: a value is required"),
        ('{"edits": []}', "no edits"),
    ],
)
def test_a_reply_that_is_no_patch_says_why(text, reason):
    with pytest.raises(RejectedError, match=reason):
        read_reply(Reply(text=text))


@pytest.mark.slow
def test_only_patches_that_help_stay_and_each_brief_says_what_went_wrong(shop, own_home):
    shop.replace(*BREAK_LABEL)
    useless = ("shop/unused.py", "1", "2")
    with serving(
        own_home, "openai", "No idea.", reply(useless), reply(FIX), reply(useless, useless)
    ) as requests:
        repair = repaired(shop, attempts=4)
    assert outcomes(repair) == ("gave_up", ["rejected", "rolled_back", "kept", "rejected"])
    assert "cents - cents" in shop.read(PRICING)
    assert shop.read("shop/unused.py") == "VALUE = 1\n"
    assert [failure.test_name for _, failure in repair.checks.failures] == ["tests/test_cart.py::test_label"]
    third = requests[2]["body"]["messages"][-1]["content"]
    assert "The reply is prose" in third
    assert "fixed nothing" in third


def test_it_stops_when_a_patch_repeats(shop, own_home):
    cheat = reply(("tests/test_cart.py", "== 90", "== 110"))
    with serving(own_home, "anthropic", cheat, cheat, reply(FIX)):
        repair = repaired(shop)
    assert outcomes(repair) == ("gave_up", ["rejected", "rejected"])
    assert repair.attempts[1].reason == "The patch repeats attempt 1."


def test_a_fixer_may_hold_that_the_test_is_wrong(shop, own_home):
    with serving(own_home, "openai", json.dumps({"edits": [], "needsHuman": "The docs say 110."})):
        repair = repaired(shop)
    assert outcomes(repair) == ("needs_human", ["rejected"])
    assert "The docs say 110." in repair.advice()[0]


@pytest.mark.slow
def test_a_file_that_the_user_edits_meanwhile_is_not_patched(shop, own_home):
    def edit_then_answer():
        shop.replace(PRICING, "def label", "# mine\ndef label")
        return reply(FIX)

    with serving(own_home, "openai", edit_then_answer, reply(FIX)):
        repair = repaired(shop)
    assert outcomes(repair) == ("fixed", ["rejected", "kept"])
    assert "edited while" in repair.attempts[0].reason
    assert "# mine" in shop.read(PRICING)


@pytest.mark.slow
def test_the_affected_tests_go_first_and_the_whole_check_before_a_patch_stays(shop, own_home):
    other = "def test_other():\n    with open('.hexagen/other.txt', 'a') as file:\n        file.write('x')\n"
    with serving(own_home, "openai", reply(FIX, BREAK_LABEL), reply(FIX)):
        repair = repaired(shop.write({"tests/test_other.py": other}))
    assert outcomes(repair) == ("fixed", ["rolled_back", "kept"])
    assert shop.read(".hexagen/other.txt") == "xx", "once before the patches, and once for the good one"


@pytest.mark.slow
def test_old_failures_are_not_fixed(shop, own_home):
    assert shop.cli("baseline").code == 0
    with serving(own_home, "openai") as requests:
        assert outcomes(repaired(shop)) == ("already_green", [])
        assert requests == []
