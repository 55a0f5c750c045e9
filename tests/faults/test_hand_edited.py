"""Each file that people edit gives the same result however it was saved."""

import json
import re
import unicodedata

import pytest

from hexacore.memory.lessons.score import score_all
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.search.query import rules_for

STACKS, SETTINGS = ".hexagen/stacks.yaml", "hexacore.json"
RULE, LESSON = ".hexagen/rules/money.md", ".hexagen/skills/cents.md"
PLAN, ENTITY = ".hexagen/plans/refunds.md", ".hexagen/registry/projects/proj-abcd1234.yml"
CLEAN = {
    STACKS: (
        "# Our checks\nprojects:\n  facturación:\n    stack: python\n    env:\n      MODE: rápido\n"
        "    checks:\n      test:\n        run: [printenv, MODE]\n        report: exit-code\n"
    ),
    SETTINGS: (
        '{\n  // Ours\n  "architecture": {\n    "layout": ["facturación/{slice}/**"],\n'
        '    "sharedSlices": ["común"],\n    "maxFileLines": 1\n  }\n}\n'
    ),
    RULE: "---\nstack: [python, go]\n---\n## Facturación en céntimos\n\nUn float no guarda 0,10.\n",
    LESSON: (
        "---\nstack: python\ntags: [facturación]\n---\n# Céntimos\n\n## When it applies\n\n"
        "La facturación pierde un céntimo.\n\n## What to do\n\nUsa `int`.\n"
    ),
    PLAN: "---\nstack: python\n---\n# Facturación\n\n- ✅ Diseño\n- 📋 Código\n  Checks: build, lint\n",
    ENTITY: "type: project\nuid: abcd1234\ntitle: Facturación\nstatus: active\ntags:\n  - año\n",
}
PROJECT = {
    "pyproject.toml": "",
    "facturación/común/domain/money.py": "CENTS = 100\nPENCE = 100\n",
    "facturación/orders/domain/order.py": "from facturación.común.domain.money import CENTS\n",
    ".hexagen/registry/config.yml": "",
}


def composed(text):
    return unicodedata.normalize("NFC", text)


def checks(shop):
    [check] = shop.call("run_quality_assurance", cwd="facturación")["results"]
    return check["status"], check["dir"], shop.read(check["logFile"]).strip().splitlines()[-1]


def audit(shop):
    result = shop.call("check_architecture")
    return result["slices"], [violation["rule"] for violation in result["violations"]]


def rules(shop):
    found = (rules_for(shop.context().workspace, stack, "facturación").snippets for stack in ("go", "rust"))
    return [[snippet.heading for snippet in snippets if snippet.source == "project"] for snippets in found]


def lessons(shop):
    [scored] = score_all(LessonStore(shop.context().workspace))
    return (
        scored.lesson.title,
        scored.lesson.stack,
        scored.stored.text.listed("tags"),
        scored.stored.text.solution,
    )


def plan(shop):
    asked = shop.call("hexecute", planId="refunds")
    done = shop.call("update_step", planId="refunds", step="2", status="done")
    return (
        asked["step"],
        "Código" in composed(asked["prompt"]),
        [(check["stack"], check["check"]) for check in done["qa"]],
    )


def entities(shop):
    found = shop.call("search_entities", query="facturación", status="active", tags=["año"])["entities"]
    return [(entity["uid"], entity["title"], entity["status"]) for entity in found]


READINGS = {
    STACKS: (checks, ["passed", "facturación", "rápido"]),
    SETTINGS: (audit, [["común", "orders"], ["MAX_LINE_COUNT_EXCEEDED"]]),
    RULE: (rules, [["Facturación en céntimos"], []]),
    LESSON: (lessons, ["Céntimos", "python", ["facturación"], "Usa `int`."]),
    PLAN: (plan, ["2", True, [["python", "lint"], ["python", "build"]]]),
    ENTITY: (entities, [["abcd1234", "Facturación", "active"]]),
}
_WORDS = r'(?<=stack: )python|\[python, go\]|build, lint|Checks|When it applies|What to do|active|"común"'
SAVINGS = {
    "as it is": str,
    "byte-order mark": lambda text: f"\ufeff{text}",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "letter case": lambda text: re.sub(_WORDS, lambda word: word[0].upper(), text),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "no last line end": str.rstrip,
    "blank lines around": lambda text: f"\n{text}\n\n",
    "Notepad": lambda text: "\ufeff" + text.replace("\n", " \r\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", CLEAN)
def test_however_it_is_saved(scratch, name, saving):
    read, expected = READINGS[name]
    scratch.write(PROJECT | {name: SAVINGS[saving](CLEAN[name]).encode()})
    assert json.loads(composed(json.dumps(read(scratch), ensure_ascii=False))) == expected
