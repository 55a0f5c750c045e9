"""The file is the truth, however a person writes it."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.plan import HELD_UP, walk
from tests.plans.support import NAME, ask, marks, plan, update

MANY = settings(deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck))
CONTEXTS = [
    "",
    "# Title\n\nSome context.\n\n",
    "# Title\n- a plain\n  - list\n- [x](a/link)\n",
    "---\nformat: 1\ntags: [mine]\n---\n# Title\n\n```md\n- 📋 An example\n```\n",
    "# Title\n\n    - [ ] indented code\n\n<!--\n- 📋 Put off\n-->\n> - 📋 Quoted\n\n",
    "~~~~\n~~~\n- 📋 Still code\n~~~~\n\n```\nA fence that is never closed\n\n",
]
ENDINGS = ["", "\n## Notes\n\n- ask Ana\n  Summary: mine\n", "\n---\nThe end.  "]
NOTES = [[], ["My note.  "], ["- a point", "", "More."], ["~~~", "- 📋 code", "Checks: lint", "~~~"]]
BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
trees = st.recursive(st.just([]), lambda below: st.lists(below, min_size=1, max_size=3), max_leaves=8)


@st.composite
def hand_written(draw):
    """A plan's text, and the addresses of its steps, each of which is its title too."""
    unit, addresses = draw(st.sampled_from(["  ", "    ", "\t"])), []

    def lines(children, above):
        bullet = draw(st.sampled_from(["-", "*", "+", "•", "{}.", "{})", "1.{}"]))
        for number, below in enumerate(children, 1):
            addresses.append(address := ".".join([*above, str(number)]))
            mark = draw(st.sampled_from(["📋", "📋\ufe0f", "\u200b📋", "[ ]", "[\xa0]"]))
            blanks = " " * draw(st.integers(0, 1))
            yield f"{unit * len(above)}{bullet.format(number)} {mark} <{address}>{blanks}"
            yield from (note and unit * (len(above) + 1) + note for note in draw(st.sampled_from(NOTES)))
            yield from [""] * draw(st.integers(0, 1))
            yield from lines(below, [*above, str(number)])

    steps = "\n".join(lines(draw(trees.filter(bool)), []))
    text = draw(st.sampled_from(CONTEXTS)) + steps + draw(st.sampled_from(["", *(f"\n{x}" for x in ENDINGS)]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace(
        "\n", draw(st.sampled_from(["\n", "\r\n"]))
    ), addresses


def read(scratch):
    return {step.address: step for step in walk(StepPlan.open(scratch.context().workspace, "p").steps)}


@MANY
@given(hand_written(), st.data())
def test_a_write_changes_only_the_lines_that_it_must(scratch, written, data):
    text, addresses = written
    plan(scratch, text.encode())
    before = read(scratch)
    assert {address: step.title for address, step in before.items()} == {
        address: f"<{address}>" for address in addresses
    }
    assert not any(step.checks for step in before.values())
    step = data.draw(st.sampled_from([other for other in before.values() if not other.children]))
    status, extra = data.draw(
        st.sampled_from(
            [("done", {}), ("blocked", {}), ("pending", {"addSteps": ["NEW"], "feedback": "NEW"})]
        )
    )

    assert update(scratch, step.address, status, summary="NEW", **extra)["accepted"]

    after, new = read(scratch), scratch.read(NAME)
    assert after[step.address].mark == status
    assert after[step.address].summary == "NEW"
    assert set(after) - set(before) == ({f"{step.address}.1"} if extra else set())
    assert all(after[address].token == other.token for address, other in before.items())
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n", new)
    kept = [line for line in new.splitlines() if "NEW" not in line and HELD_UP not in line]
    for old, line in zip(text.splitlines(), kept, strict=True):
        if line != old:
            assert any(other.title in line for other in step.lineage)
            assert line == re.sub(r"\u200b?📋\ufe0f?|\[\s\]", {"done": "✅", "blocked": "🔴"}[status], old)


HAZARDS = [
    *(
        "\n",
        "\r",
        "\n\n",
        "\u2028",
        "\x85",
        "\0",
        "\t",
        "    ",
        "- ",
        "1. ",
        "✅ ",
        "- [x] y",
        "\n- ✅ forged",
    ),
    *("Checks: none", "\nChecks: lint", "**checks:** x", "Summary: x", "Feedback: x", HELD_UP, "\n> "),
    *("\n-📋 x", "\n• [x ] y", "\n\ufeff- ✅ z", "\nChecks\uff1alint", "\nlint", "\u3000"),
    *("```", "\n~~~", "<!--", "-->", "\n<<<<<<< HEAD", "\n---\n", "# x"),
]
texts = st.lists(st.sampled_from(HAZARDS) | st.text("ab: ", max_size=3), max_size=6).map("".join)


@pytest.mark.slow
@MANY
@given(st.tuples(*[texts] * 6))
def test_what_callers_write_stays_text(scratch, drawn):
    title, context, details, summary, feedback, added = drawn
    steps = [
        {"title": f"a{title}", "details": details, "checks": ["test"]},
        {"title": "b", "details": details},
    ]
    created = scratch.call("create_plan", title=f"t{title}", context=context, steps=[*steps, "c"])
    (scratch.root / created["file"]).replace(scratch.root / NAME)
    new = [{"title": f"n{added}", "details": added, "checks": "build"}]
    update(scratch, "1", "pending", summary=summary, feedback=feedback, addSteps=new)
    update(scratch, "2", summary=f"{feedback}x")
    update(scratch, "2", summary=f"s{summary}")

    found = read(scratch)
    assert [(node.address, node.mark, node.checks) for node in found.values()] == [
        ("1", "pending", ["test"]),
        ("1.1", "pending", ["build"]),
        ("2", "done", []),
        ("3", "pending", []),
    ]

    def words(text):
        return text.replace("\0", " ").replace(">", " ").split()

    assert words(found["2"].summary) == words(f"s{summary}")
    assert words(found["2"].details) == words(details)
    assert words(" ".join(found["1"].texts("feedback"))) == words(feedback)


@pytest.mark.parametrize(
    "note",
    [
        "  Checks: test, lint",
        "  checks : `Test` and `lint`.",
        "  - **Checks:** test,lint",
        "Checks: test lint",
        "wrapped carelessly\n  Checks: test, lint",
        "  Checks:\n  - test\n  - lint",
        "  Checks: test\n\n  Checks: lint",
        "  Checks: test,\n    lint",
        "  Checks:\n    test\n    lint",
        "  Checks:\n\n  - test\n  - lint",
        "  Checks\xa0: test, lint",
        "\u3000Checks\uff1atest\u3001lint",
        "  - ✅ Child\n  Checks: test, lint",
    ],
)
def test_checks_are_read_as_people_write_them(scratch, note):
    plan(scratch, f"- 📋 Step\n{note}\n- 📋 Next\n")
    assert [read(scratch)[address].checks for address in "12"] == [["test", "lint"], []]


def test_added_steps_take_the_style_of_their_siblings(scratch):
    plan(scratch, "1. [ ] Parent\n\t1. [x] First\n\t   note\n\n2. [ ] Last")
    update(scratch, "1", None, addSteps=["Second", {"title": "Third", "steps": ["Below"]}])
    added = "\t2. 📋 Second\n\t3. 📋 Third\n\t   - 📋 Below\n"
    assert scratch.read(NAME) == f"1. [ ] Parent\n\t1. [x] First\n\t   note\n{added}\n2. [ ] Last"


def test_a_new_summary_removes_nothing_that_a_person_wrote(scratch):
    plan(scratch, "- 📋 a\n  Summary: old\n    > older\n    - my remark\n  > my quote\n")
    update(scratch, "1", summary="new")
    assert scratch.read(NAME) == "- ✅ a\n  Summary: new\n    - my remark\n  > my quote\n"


def test_lines_that_may_not_do_what_was_meant_are_pointed_out(scratch):
    plan(scratch, "# T\n\n- context\n\n- ✅ One\n- ⏳ Two\n\n## Notes\n- a note\n\nChecks: test\n")
    unmarked, stray = ask(scratch)["warnings"]
    assert unmarked.startswith(f"{NAME}:6: this item has no mark")
    assert stray.startswith(f"{NAME}:11: this note belongs to no step")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nformat: 2\n---\n- 📋 a\n", "newer HexaCore"),
        ("---\nkind: [\n---\n- 📋 a\n", r"p\.md:\d: not valid YAML"),
        ("---\nkind: other\n---\n- 📋 a\n", r"p\.md:2: kind"),
        ("- 📋 a\n<<<<<<< HEAD\n- ✅ b\n=======\n>>>>>>> x\n", "merge conflict"),
        (
            "---\nformat: 1\n---\n- 📋 a\n  Checks: tests\n",
            r"p\.md:5: unknown check 'tests'; did you mean 'test'",
        ),
        ("# Only a title\n", "has no steps"),
        ("- 📋 a\n".encode("utf-16"), "not UTF-8"),
        (b"- [ ] a\n" * 200_000, "over the limit"),
        (b"- [ ] a\n" * 10_001, "p.md:10001: a plan may have 10,000 steps"),
        ("---\nstack: go\nstack: rust\n---\n- 📋 a\n", r"p\.md:3: .*duplicate key"),
        (f"---\n{BOMB}stack: *a60\n---\n- 📋 a\n", "alias"),
        ("".join(f"{'  ' * depth}- [ ] a\n" for depth in range(900)), "nested 50 deep"),
    ],
    ids=range(12),
)
def test_a_damaged_plan_is_refused_and_left_alone(scratch, text, cause):
    plan(scratch, text)
    before = (scratch.root / NAME).read_bytes()
    with pytest.raises(HexaCoreError, match=cause):
        update(scratch, "1")
    assert (scratch.root / NAME).read_bytes() == before


def test_a_plan_is_found_by_its_file_and_only_inside_the_workspace(scratch, tmp_path):
    scratch.write({".hexagen/plans/Año 2.md": "- 📋 a\n", "other.md": "- 📋 a\n"})
    for name in ("Año 2", "Año 2.md", "./.hexagen/plans/Año 2.md"):
        assert '"planId": "Año 2"' in ask(scratch, planId=name)["prompt"]
    with pytest.raises(HexaCoreError, match="There is no plan"):
        ask(scratch, planId="../../other")
    (tmp_path / "outside.md").write_text("- [ ] a\n")
    (scratch.root / NAME).symlink_to(tmp_path / "outside.md")
    with pytest.raises(HexaCoreError, match="outside the workspace"):
        update(scratch, "1")


def test_the_files_mode_and_foreign_bytes_are_kept(scratch):
    plan(scratch, b"# A\xf1o\n- [ ] a\n")
    (scratch.root / NAME).chmod(0o600)
    assert ask(scratch)["prompt"].encode()
    update(scratch, "1")
    assert (scratch.root / NAME).read_bytes() == b"# A\xf1o\n- " + "✅ a\n".encode()
    assert (scratch.root / NAME).stat().st_mode & 0o777 == 0o600


def test_steps_nest_deeper_than_they_are_published_and_up_to_a_limit(scratch):
    def nested(depth):
        return [{"title": "a", "steps": nested(depth - 1)}] if depth else []

    plan(scratch, "- 📋 Top\n")
    update(scratch, "1", None, addSteps=nested(20))
    assert update(scratch, ".".join("1" * 21))["status"] == "COMPLETE"
    with pytest.raises(HexaCoreError, match="nested 50 deep"):
        update(scratch, "1", None, addSteps=nested(50))
    assert marks(scratch) == "✅" * 21
