import pytest

from hexacore.memory.search.query import rules_for
from hexacore.parsers.markdown import sections, split_front_matter
from hexacore.workspace.stacks import PACKAGE_DIR, bundled_catalog

RULE = "# House rules\n\n## Money\n\n```sh\n# not a heading\n```\n\nStore money as `AmountInCents`.\n"


def search(scratch, query, **arguments):
    return scratch.call("search_knowledge_base", query=query, **arguments)["snippets"]


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("may the domain import a framework?", "The domain depends on no other layer"),
        ("mocking repositories in unit tests", "Use the in-memory adapter in place of mocks"),
        ("which status code for an unknown id", "Answer with the status code that says what happened"),
        ("SQL injection", "Pass values as query parameters"),
        ("SLICE_CYCLE", "No circular dependencies between slices"),
    ],
)
def test_finds_the_bundled_rule(scratch, query, heading):
    assert heading in [snippet["heading"] for snippet in search(scratch, query)]


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_project_rule_comes_first_and_edits_are_seen_at_once(scratch, save):
    scratch.write({".hexagen/rules/house.md": save(RULE)})
    first = search(scratch, "how to store money amounts")[0]
    assert first["source"] == "project"
    assert first["sourceDoc"] == ".hexagen/rules/house.md"
    assert first["heading"] == "Money"
    assert first["content"] == RULE.partition("Money\n\n")[2].strip()
    scratch.replace(".hexagen/rules/house.md", "Money", "Zebra")
    assert [snippet["heading"] for snippet in search(scratch, "zebras")] == ["Zebra"]
    (scratch.root / ".hexagen/rules/house.md").unlink()
    assert search(scratch, "zebras") == []


@pytest.mark.parametrize("query", ['"ports', "ports AND (", "ports*: NEAR -", "ports'; DROP TABLE words"])
def test_operators_are_text(scratch, query):
    assert search(scratch, query)


def test_an_unreadable_rule_is_named_and_the_rest_is_searched(scratch, tmp_path):
    (tmp_path / "secret.md").write_text("# Ports\n\nzebra\n")
    scratch.write({".hexagen/rules/bad.md": "---\nstack: [\n---\n"})
    (scratch.root / ".hexagen/rules/link.md").symlink_to(tmp_path / "secret.md")
    result = scratch.call("search_knowledge_base", query="zebra ports")
    assert {snippet["source"] for snippet in result["snippets"]} == {"bundled"}
    assert ["bad.md" in result["skipped"][0], "outside the workspace" in result["skipped"][1]] == [True, True]


def test_a_run_gets_the_projects_rules_and_its_own_stacks_only(scratch):
    scratch.write(
        {".hexagen/rules/house.md": RULE, ".hexagen/rules/go.md": "---\nstack: Go\n---\nUse tabs.\n"}
    )
    documents = [
        rule.source_doc for rule in rules_for(scratch.context().workspace, "python", "go shopping").snippets
    ]
    assert documents[0] == ".hexagen/rules/house.md"
    assert "python.md" in documents
    assert not {".hexagen/rules/go.md", "go.md"} & set(documents)


@pytest.mark.parametrize(
    "name", [*bundled_catalog().stacks, "architecture", "testing", "api-design", "database"]
)
def test_every_bundled_rule_has_an_example(name):
    front, body = split_front_matter((PACKAGE_DIR / "rules" / f"{name}.md").read_text())
    assert (f"stack: {name}" in front) == (name in bundled_catalog().stacks)
    rules = [section for section in sections(body, name) if section.heading != section.title]
    assert len(rules) >= 5
    assert [section.heading for section in rules if "```" not in section.content] == []


def test_another_tools_front_matter_need_not_be_yaml(scratch):
    scratch.write({".hexagen/rules/cursor.md": "---\nglobs: *.py\n---\nName zebras.\n"})
    assert [snippet["content"] for snippet in search(scratch, "zebra")] == ["Name zebras."]
