"""The prompts and resources of the memory toolset, and the rule documents."""

from typing import ClassVar

from pydantic import Field

from hexacore.memory.search.documents import RULES_FOLDER, SearchDocument, bundled_rules, project_rules
from hexacore.models.errors import HexaCoreError, unknown_error
from hexacore.tools.offers import Listed, Offer, prompt, resource
from hexacore.tools.shared import STACK
from hexacore.tools.spec import Arguments
from hexacore.workspace.context import Context


class DesignArguments(Arguments):
    requirement: str = Field(max_length=20_000, description="What the feature must do.")
    stack: str | None = STACK


class ImplementArguments(Arguments):
    synonyms: ClassVar[dict[str, str]] = {"behavior": "behaviour", "sliceName": "slice"}

    slice: str = Field(max_length=100, description="The slice's name.")
    behaviour: str = Field(max_length=20_000, description="What it must do.")


class FixArguments(Arguments):
    stack: str | None = STACK


@prompt("memory")
def design_feature(context: Context, arguments: DesignArguments) -> str:
    """Design a feature before any code: its slices, contract, decisions and plan."""
    from hexacore.setup import prompts

    return prompts.design_feature(context, arguments.requirement, arguments.stack)


@prompt("memory")
def implement_slice(context: Context, arguments: ImplementArguments) -> str:
    """Implement a behaviour in one slice, test first, by this project's rules."""
    from hexacore.setup import prompts

    return prompts.implement_slice(context, arguments.slice, arguments.behaviour)


@prompt("memory")
def fix_failing_checks(context: Context, arguments: FixArguments) -> str:
    """Make a stack's checks pass by fixing the code, and never the tests."""
    from hexacore.setup import prompts

    return prompts.fix_failing_checks(context, arguments.stack)


@resource("memory", "hexacore://session/briefing", mime_type="text/markdown")
def briefing(context: Context) -> str:
    """Where the work stands: preferences, plans, checks, decisions and the last handoff."""
    from hexacore.setup.briefing import brief

    return brief(context).briefing


def _rules(context: Context) -> dict[str, dict[str, SearchDocument]]:
    own = project_rules(context.workspace).found
    return {
        "project": {name.removeprefix(f"{RULES_FOLDER}/"): document for name, document in own.items()},
        "bundled": {document.name: document for document in bundled_rules()},
    }


def _listing(context: Context) -> list[Listed]:
    return [
        Listed({"source": source, "file": file}, f"{file} ({source} rules)")
        for source, files in _rules(context).items()
        for file in files
    ]


@resource("build", "hexacore://knowledge/{source}/{file}", mime_type="text/markdown", listing=_listing)
def knowledge(context: Context, source: str, file: str) -> str:
    """A rule document. The source is `bundled` or `project`."""
    rules = _rules(context)
    if source not in rules:
        raise unknown_error("source", source, rules)
    if file in rules[source]:
        return rules[source][file].text
    for sentence in project_rules(context.workspace).damaged if source == "project" else ():
        if sentence.startswith(f"{RULES_FOLDER}/{file}"):
            raise HexaCoreError(sentence)
    raise unknown_error("rule document", file, list(rules[source])[:100])


OFFERS: tuple[Offer, ...] = (design_feature, implement_slice, fix_failing_checks, briefing, knowledge)
