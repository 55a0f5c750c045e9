"""Lessons that give their remedy in words alone."""

import pytest

from hexacore.memory.learning.credit import hunks_of, resembles
from hexacore.memory.lessons.text import parse_lesson, render_body
from hexacore.models.findings import FileChange

MAP = "Initialise the map in the constructor before writing to it."
NIL = "Check for nil before dereferencing the pointer."
# Each solution, the line that failed, fixes that follow the solution, and others that don't.
CASES = {
    MAP: (
        "return &Stock{}",
        ["return &Stock{levels: make(map[string]int)}", "return &Stock{levels: map[string]int{}}"],
        ["return &Stock{rows: make([]int, 0)}", "return shared", "if s.levels == nil { return }"],
    ),
    NIL: ("return u.Name", ['if u == nil { return "" }'], ['if err != nil { return "" }', "return x, nil"]),
    "Check the length of the slice before indexing it.": (
        "return xs[0]",
        ["if len(xs) == 0 { return 0 }"],
        ["return append(xs, 0)[0]"],
    ),
    "Protect the map with a mutex.": ("s.n[k]++", ["s.mu.Lock()\ns.n[k]++"], ["s.total.Add(1)"]),
    "Wrap the error so that callers can match it.": (
        'return fmt.Errorf("load: %v", err)',
        ['return fmt.Errorf("load: %w", err)'],
        ["return err"],
    ),
    "Return 0 early when the list is empty.": (
        "return sum(xs) / len(xs)",
        ["if not xs:\n    return 0"],
        ["return sum(xs) / max(1, len(xs))"],
    ),
    "Guard against zero before dividing.": ("return a / b", ["if b == 0:\n    return 0"], ["return a * b"]),
    "Use get with a default value instead of square brackets.": (
        "return cfg['port']",
        ["return cfg.get('port', 80)"],
        ["return 80"],
    ),
    "Lowercase the address first.": ("return email", ["return email.lower()"], ["return email.upper()"]),
    "Trim the whitespace around it.": ("return email", ["return email.strip()"], ["return email[:-1]"]),
    "Convert the number to a string first.": ("return 'n' + n", ["return 'n' + str(n)"], ["return 'n1'"]),
    "Parse the field as an integer.": ("return row[1] + 1", ["return int(row[1]) + 1"], ["return 2"]),
    "Don't check for nil; have the lookup fail.": ("return u.Name", [], ['if u == nil { return "" }']),
    "Return nil for an unknown user.": ("return u.Name", [], ['if u == nil { panic("gone") }']),
    "Handle None before using the match.": ("if m is None: return 1", [], ["if m is None: return 2"]),
}


def follows(solution, *edits):
    text = parse_lesson("a.md", render_body("A lesson", "It panics.", solution, ""))
    changes = [FileChange("shop/a.go", before.encode(), after.encode()) for before, after in edits]
    hunks = [hunk for change in changes for hunk in hunks_of(change, is_settings=False)]
    return resembles(text, hunks, "panic: assignment to entry in nil map")


@pytest.mark.parametrize("solution", CASES)
def test_a_remedy_in_words_is_credited_for_its_code_and_no_other(solution):
    broken, followed, others = CASES[solution]
    assert [fix for fix in (*followed, *others) if follows(solution, (broken, fix))] == followed


def test_a_common_idiom_somewhere_in_a_large_change_earns_nothing():
    elsewhere = [(f"limit := {number}", "limit := 99") for number in range(6)]
    assert not follows(NIL, ("return u.Name", 'if u == nil { return "" }'), *elsewhere)
