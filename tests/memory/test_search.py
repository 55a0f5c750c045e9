from pathlib import Path

import pytest

from hexacore.memory.words import terms
from hexacore.models.errors import HexaCoreError
from hexacore.tools.resources import knowledge
from tests.memory.questions import misses
from tests.memory.support import PYTHON, search


@pytest.mark.parametrize("language", ["en", "es"])
def test_nine_in_ten_questions_find_their_section(scratch, language):
    missed, total = misses(scratch.context().workspace, "questions.tsv", language)
    assert total == 30, missed
    assert len(missed) <= 3, missed


@pytest.mark.parametrize("language", ["en", "es", "en-es"])
def test_so_do_questions_that_came_later_and_those_for_a_spanish_rule(scratch, language):
    if language == "en-es":
        scratch.write({".hexagen/rules/equipo.md": Path(__file__).with_name("spanish_rules.md").read_bytes()})
    missed, total = misses(scratch.context().workspace, "later_questions.tsv", language)
    assert total >= 15, missed
    assert len(missed) * 10 <= total, missed


def test_accents_make_no_difference(scratch):
    found = search(scratch, "¿Cómo evito la inyección en una transacción?")
    assert found == search(scratch, "COMO EVITO LA INYECCION EN UNA TRANSACCION") != []


def test_words_are_compared_by_their_stems():
    assert (
        terms("las validaciones de HTTPServer")
        == terms("validación http_servers")
        == ["valid", "http", "server"]
    )


@pytest.mark.parametrize(
    "query", ["amount in cents", "AmountInCents", "amount_in_cents", "importes en céntimos"]
)
def test_identifiers_are_split(scratch, query):
    scratch.write({".hexagen/rules/a.md": "# House\n\nCall it `totalAmount_inCents`.\n"})
    assert search(scratch, query)[0]["source"] == "project"


def test_a_word_that_the_glossary_lacks_finds_its_cognate(scratch):
    scratch.write(
        {".hexagen/rules/es.md": "La telemetría es de pago.\n", ".hexagen/rules/en.md": "The spectrogram.\n"}
    )
    assert [snippet["sourceDoc"] for snippet in search(scratch, "telemetry")] == [".hexagen/rules/es.md"]
    assert [snippet["sourceDoc"] for snippet in search(scratch, "espectrogramas")] == [".hexagen/rules/en.md"]


def test_a_projects_copy_of_a_bundled_rule_outranks_it(scratch):
    text = knowledge.function(scratch.context(), source="bundled", file="database.md")
    scratch.write({".hexagen/rules/database.md": text})
    assert [snippet["source"] for snippet in search(scratch, "migrations", topK=2)] == ["project", "bundled"]


@pytest.mark.parametrize(
    "rule", ["## Money\n\nUse Decimal for money.", "## Dinero\n\nEl dinero va en Decimal."]
)
def test_a_terse_project_rule_outranks_the_bundled_one_on_its_topic(scratch, rule):
    scratch.write({".hexagen/rules/house.md": rule})
    for query in ("how to store money", "store money as integers"):
        assert [snippet["source"] for snippet in search(scratch, query, topK=2)] == ["project", "bundled"]


def test_the_workspaces_stack_or_the_one_named_outranks_the_others(scratch):
    def first(query):
        return search(scratch, f"{query} translate errors at the edge")[0]["sourceDoc"]

    scratch.write(PYTHON)
    assert first("") == first("where do I go to") == "python.md"
    assert first("in Go, wrap and") == "go.md"
    assert search(scratch, "phoenix controllers")[0]["sourceDoc"] == "elixir.md"
    (scratch.root / "pyproject.toml").unlink()
    scratch.write({"api/Cargo.toml": '[package]\nname = "api"\n'})
    assert first("") == "rust.md"


def test_a_lesson_is_found_whole_until_it_is_retired(scratch):
    lesson = {"title": "Freeze the clock", "problem": "Zebras drift at midnight", "solution": "Inject `now`"}
    recorded = scratch.call("record_lesson", **lesson)["lesson"]
    [found] = search(scratch, "zebra")
    assert found["source"] == "lesson"
    assert found["sourceDoc"] == recorded["file"]
    assert found["heading"] == lesson["title"]
    assert lesson["solution"] in found["content"]
    scratch.call("rate_lesson", lessonId=recorded["id"], helpful=True)
    assert search(scratch, "zebra")[0]["score"] > found["score"]
    scratch.call("rate_lesson", lessonId=recorded["id"], retire=True)
    assert search(scratch, "zebra") == []


@pytest.mark.parametrize("query", ["the of", '"', "*", "🙂", "a" * 20_000])
def test_a_query_without_a_known_word_finds_nothing(scratch, query):
    assert search(scratch, query) == []


def test_a_resource_is_only_ever_a_rule_document(scratch):
    scratch.write({"notes.md": "Private", ".hexagen/rules/bad.md": b"\0"})
    for file, message in [("../../notes.md", "Unknown rule document"), ("bad.md", "not UTF-8")]:
        with pytest.raises(HexaCoreError, match=message):
            knowledge.function(scratch.context(), source="project", file=file)
