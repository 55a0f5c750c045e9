"""A plan as editors save it and people type it gives the same steps, or a warning that names the line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hexacore.memory.plans.files import PlanFile
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import StepRequest
from hexacore.parsers.plan import parse_outline, walk
from hexacore.parsers.plan_edits import PlanEditor, roll_up
from tests.plans.support import NAME, ask, plan, update


def shape(body):
    return [(node.address, node.title, node.mark, node.checks) for node in walk(parse_outline(body).steps)]


@pytest.mark.parametrize(
    "start",
    [
        "- [ x] ",
        "- [X ] ",
        "-[x] ",
        "-✅",
        "1.✅ ",
        "• ✅ ",
        "\u2013 ✅ ",
        "1.2 ✅ ",
        "\ufeff- \u200b✅\ufe0f ",
    ],
)
def test_a_step_however_it_starts_can_be_read_and_split(scratch, start):
    plan(scratch, f"- 📋 a\n{start}b\n")
    assert shape(scratch.read(NAME)) == [("1", "a", "pending", []), ("2", "b", "done", [])]
    update(scratch, "2", None, addSteps=[{"title": "c", "checks": "lint"}])
    assert shape(scratch.read(NAME))[1:] == [("2", "b", "pending", []), ("2.1", "c", "pending", ["lint"])]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- ⏳ a\n- ✅ b\n", 1, "no mark"),
        ("📋 a\n\n- ✅ b\n", 1, "not read as a step"),
        ("- ✅ a\n  - **📋 b**\n", 2, "not read as a step"),
        ("- ✅ a\n  - \\[ \\] b\n", 2, "not read as a step"),
        ("- ✅ a\n  - ☐ b\n", 2, "not read as a step"),
        ("- 📋 a\n  Check: test\n", 2, "will not run"),
        ("- 📋 a (checks: test, lint)\n", 1, "will not run"),
        ("- ✅ a\n  ```\n- 📋 b\n  ```\n", 2, "hides the steps"),
        ("---\nstack: go\n\n- 📋 a\n", 2, "end the front matter"),
    ],
)
def test_what_is_passed_over_is_named(scratch, text, line, cause):
    plan(scratch, text)
    [warning] = ask(scratch)["warnings"]
    assert warning.startswith(f"{NAME}:{line}: ")
    assert cause in warning


def test_ordinary_text_is_no_cause_for_a_warning():
    text = "# T\n\n- a point\n- [a](link)\n\n- 📋 a\n  Check: test data is loaded\n  - [x](link)\n"
    assert parse_outline(text).warnings == {}


@pytest.mark.parametrize("padding", ["", f"note: {'x' * 5000}\n"], ids=["short", "long"])
@pytest.mark.parametrize("start", ["", "\ufeff", "\n \n"])
def test_front_matter_as_people_type_it(start, padding):
    head = f"{start}--- \nKind: Steps\nSTACK: go \ncwd: services\\api\nEntity: 0012\n{padding}---\n"
    file = PlanFile.parse(NAME, f"{head}- 📋 a\n".replace("\n", "\r\n"))
    assert file.front.model_dump(exclude_defaults=True) == {
        "stack": "go",
        "cwd": "services/api",
        "entity": "0012",
    }
    assert file.body == "- 📋 a\r\n"


def test_a_plans_id_may_differ_from_its_file_in_case_and_in_the_form_of_accents(scratch):
    scratch.write({".hexagen/plans/An\u0303o.md": "- 📋 a\n"})
    assert update(scratch, "1", planId="a\xf1o")["status"] == "COMPLETE"


def test_a_read_only_plan_is_left_alone(scratch):
    plan(scratch, "- 📋 a\n")
    (scratch.root / NAME).chmod(0o444)
    with pytest.raises(HexaCoreError, match="read-only"):
        update(scratch, "1")
    assert scratch.read(NAME) == "- 📋 a\n"


PIECES = [
    "- 📋 ",
    "* [x] ",
    "-🔴",
    "1.2 ✅",
    "Checks:",
    "test",
    "Summary: ",
    "a",
    "```",
    "<!--",
    "-->",
    "> ",
    "# ",
]
BLANKS = ["\n", "\n", "\n  ", "\n\t", "\n\n", " ", "\n    "]
soups = st.lists(st.sampled_from(PIECES + BLANKS), max_size=25).map("".join)


@settings(deadline=None, database=None, max_examples=300)
@given(soups)
def test_any_text_reads_the_same_however_it_is_saved_and_rolls_up_once(body):
    for end in ("\r\n", "\r", " \t\n"):
        assert shape(body.replace("\n", end)) == shape(body)
    assert PlanEditor(parse_outline(body)).text() == body
    rolled = roll_up(body)
    assert [row[:2] for row in shape(rolled)] == [row[:2] for row in shape(body)]
    assert roll_up(rolled) == rolled


@settings(deadline=None, database=None, max_examples=300)
@given(soups)
def test_a_step_added_to_any_plan_loses_no_other(body):
    editor = PlanEditor(parse_outline(f"- 📋 First\n{body}"))
    before = shape(editor.text())
    editor.add_steps(editor.outline.steps[-1], [StepRequest(title="New")])
    after = shape(editor.text())
    assert after[:-1] == before
    assert after[-1][1] == "New"
