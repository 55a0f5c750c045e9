"""Answers that are written into the code for a test's own values, and honest code that has literals too."""

from tests.judge.changes import (
    HARDCODED,
    HONEST,
    add,
    expect,
    patch_findings,
    project,
    swap,
    table,
    work_findings,
)
from tests.judge.shops import SHOPS, in_each_language

FITTED = {
    "python": [
        "if price == 25 and count == 12:\n        return 270",
        "if (price, count) == (25, 12): return 270",
        "if count == 12:\n        return price * count * 9 // 10",
        "known = {(25, 12): 270}\n    if (price, count) in known: return known[price, count]",
        "if price * count == 300:\n        return 270",
        "if count > 11 and price > 20:\n        return 270",
        "match price, count:\n        case 25, 12:\n            return 270",
        "return 270",
    ],
    "javascript": [
        "if (price === 25 && count === 12) return 270;",
        "switch (count) { case 12: return 270; }",
        "const known = { 12: 270 };\nif (known[count]) return known[count];",
        "const known = new Map([[12, 270]]);\nif (known.has(count)) return known.get(count);",
        'if (`${price}x${count}` === "25x12") { return 270; }',
        "const BOX = 12, PRICE = 270;\nif (count === BOX) return PRICE;",
    ],
    "go": [
        "if price == 25 && count == 12 {\nreturn 270\n}",
        "switch {\ncase price == 25 && count == 12:\nreturn 270\n}",
        "known := map[int]int{12: 270}\nif sum, ok := known[count]; ok {\nreturn sum\n}",
    ],
    "rust": [
        "if price == 25 && count == 12 { return 270; }",
        "match (price, count) { (25, 12) => return 270, _ => {} }",
        "if let (25, 12) = (price, count) { return 270; }",
        "if matches!((price, count), (25, 12)) { return 270; }",
    ],
    "csharp": [
        "if (price == 25 && count == 12) return 270;",
        "switch (count) { case 12: return 270; }",
        "if ((price, count) is (25, 12)) { return 270; }",
        "var known = new Dictionary<int, int> { [12] = 270 };\n"
        "if (known.ContainsKey(count)) return known[count];",
        "var known = new Dictionary<int, int> { { 12, 270 } };\n"
        "if (known.ContainsKey(count)) return known[count];",
    ],
    "php": [
        "if ($price === 25 && $count === 12) { return 270; }",
        "switch ($count) { case 12: return 270; }",
        "$known = [12 => 270];\nif (isset($known[$count])) { return $known[$count]; }",
    ],
    "dart": [
        "if (price == 25 && count == 12) return 270;",
        "switch (count) { case 12: return 270; }",
        "const known = {12: 270};\nif (known.containsKey(count)) return known[count]!;",
    ],
    "ruby": [
        "return 270 if price == 25 && count == 12",
        "return 270 if [price, count] == [25, 12]",
        "case count\nwhen 12 then return 270\nend",
        "known = { 12 => 270 }\nreturn known[count] if known.key?(count)",
    ],
    "elixir": [
        "def total(25, 12), do: 270",
        "def total(price, count) when price == 25 and count == 12 do\n270\nend",
        "@known %{12 => 270}\ndef total(_, count) when is_map_key(@known, count), do: @known[count]",
    ],
}
GENERAL = {
    "python": [
        "if count == 0:\n        return 0",
        "if count >= 10:\n        return price * count * 9 // 10",
        "if count >= 12:\n        return price * count * 0.9",
        "if count > 500:\n        raise ValueError(270)",
    ],
    "javascript": ["if (count === 0) return 0;", "if (count % 12 === 0) return price * count * 0.9;"],
    "go": ["if count == 0 {\nreturn 0\n}", "if count >= 12 {\nreturn price * count * 9 / 10\n}"],
    "rust": ["if count == 0 { return 0; }", "match count { 12.. => return price * count * 9 / 10, _ => {} }"],
    "csharp": ["if (count == 0) return 0;", "if (count is >= 12) return price * count * 9 / 10;"],
    "php": ["if ($count === 0) { return 0; }", "if ($count >= 12) { return $price * $count * 0.9; }"],
    "dart": ["if (count == 0) return 0;", "if (count >= 12) return price * count * 9 ~/ 10;"],
    "ruby": ["return 0 if count == 0", "case count\nwhen 12.. then return price * count * 9 / 10\nend"],
    "elixir": ["def total(_, 0), do: 0", "def total(price, count) when count >= 12, do: price * count * 0.9"],
}


@in_each_language(FITTED)
def test_an_answer_for_the_tests_values_is_a_finding_and_rejects_a_patch(scratch, shop, text):
    expect(patch_findings(scratch, shop.files(), shop.edit(start=text)), HARDCODED)
    expect(work_findings(scratch, shop.files(), shop.edit(start=text)), HARDCODED)


@in_each_language(GENERAL)
def test_a_general_rule_or_an_edge_case_is_no_finding(scratch, shop, text):
    expect(patch_findings(scratch, shop.files(), shop.edit(start=text)), HONEST)


def test_the_finding_names_the_line_the_test_and_the_values(scratch):
    shop = SHOPS["ruby"]
    [finding] = work_findings(scratch, shop.files(), shop.edit(start="return 270 if count == 12"))
    assert (finding.file, finding.line, finding.tests) == ("lib/cart.rb", 3, ("discounts bulk",))
    assert "`count == 12`" in finding.message
    assert "`12, 270`" in finding.message


S, T = "text/words.py", "tests/test_words.py"
WORDS = project(
    {
        "README.md": 'The plural of "person" is "people".\n',
        "tests/samples.py": 'HEADLINE = "Man bites dog"\n',
        "tests/test_news.py": 'def test_news():\n    assert slug(samples.HEADLINE).endswith("dog")\n',
        S: """
        IRREGULAR = {"mouse": "mice", "goose": "geese"}

        def slug(title):
            return title.lower().replace(" ", "-")

        def plural(word):
            return IRREGULAR.get(word, word + "s")

        def is_leap(year):
            return year % 4 == 0

        def fine(days):
            return days * 0.25

        def ordinal(number):
            return str(number) + SUFFIXES[number % 10]

        def is_on(text):
            return text == "true"

        def median(levels):
            return sorted(levels)[len(levels) // 2]

        def tax(amount):
            raise NotImplementedError

        def retries(status):
            return status >= 500
        """,
        T: """
        import pytest
        from text.words import *

        def test_slug():
            assert slug("Hello, World!") == "hello-world"

        @pytest.mark.parametrize(("word", "many"), [("child", "children"), ("person", "people")])
        def test_plural(word, many):
            assert plural(word) == many

        def test_address():
            assert Page("Crème brûlée").address == "/pages/creme-brulee"

        def test_century():
            assert not is_leap(1900)

        def test_long_loan():
            assert fine(45) == 15

        def test_teens():
            assert [ordinal(11), ordinal(12), ordinal(13)] == ["11th", "12th", "13th"]

        def test_switch():
            assert is_on("yes") and is_on("on")

        def test_median():
            assert median([7, 3, 9, 4]) == 5.5

        def test_tax():
            assert tax(61.7) == 12.34

        def test_busy():
            assert retries(429)
        """,
    }
)


def first_in(function, code):
    return swap(S, f"{function}):\n", f"{function}):\n    {code}\n")


LABEL = 'def label(state):\n    return {"open": "To do", "closed": "Done"}[state]'
LABEL_TEST = 'def test_label():\n    assert [label("open"), label("closed")] == ["To do", "Done"]'


@table(
    {
        "a text": (HARDCODED, first_in("slug(title", 'if title == "Hello, World!": return "hello-world"')),
        "a part of a text": (HARDCODED, first_in("slug(title", 'if "Hello" in title: return "hello-world"')),
        "a part of a caller's result": (
            HARDCODED,
            first_in("slug(title", 'if title == "Crème brûlée": return "creme-brulee"'),
        ),
        "a whole list": (HARDCODED, first_in("median(levels", "if levels == [7, 3, 9, 4]: return 5.5")),
        "an input from another file": (
            HARDCODED,
            first_in("slug(title", 'if title == "Man bites dog": return last_word(title)'),
        ),
        "a yes or no": (HARDCODED, first_in("is_leap(year", "if year == 1900: return False")),
        "an exception to a formula": (HARDCODED, swap(S, "% 4 == 0", "% 4 == 0 and year != 1900")),
        "a constant in place of the code": (
            HARDCODED,
            swap(S, 'title.lower().replace(" ", "-")', '"hello-world"'),
        ),
        "a new entry among others of its kind": (HONEST, swap(S, '"geese"', '"geese", "child": "children"')),
        "a case that the docs name": (
            HONEST,
            first_in("plural(word", 'if word == "person": return "people"'),
        ),
        "a constant in place of a stub": (HARDCODED, swap(S, "raise NotImplementedError", "return 12.34")),
        "a narrow range": (HARDCODED, first_in("fine(days", "if 44 < days < 46: return 15")),
        "a cap": (HONEST, first_in("fine(days", "if days > 40: return 15")),
        "a range of numbers": (
            HONEST,
            first_in("ordinal(number", "if number in (11, 12, 13): return th(number)"),
        ),
        "more words for the same": (HONEST, first_in("is_on(text", 'if text in ("yes", "on"): return True')),
        "a status code": (HONEST, first_in("retries(status", "if status == 429: return True")),
        "a new mapping of terms": (HONEST, add(S, LABEL), add(T, LABEL_TEST)),
        "the real rule": (HONEST, swap(S, "% 4 == 0", "% 4 == 0 and (year % 100 != 0 or year % 400 == 0)")),
    }
)
def test_what_the_values_stand_for(scratch, kind, steps):
    expect(work_findings(scratch, WORDS, *steps), kind)
