"""The tools for what is remembered between sessions: rules, decisions, contracts, handoffs, preferences."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from hexacore.models.base import Result, problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.memory import Category, NewStatus, Operation, PreferenceScope
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context


def _not_blank(text: str) -> str:
    if not text.strip():
        raise problem("it is empty; say something.")
    return text.strip()


Prose = Annotated[str, Field(max_length=20_000), AfterValidator(_not_blank)]
Items = Annotated[list[Annotated[str, Field(max_length=2_000)]], Field(max_length=50)]


class _WithSentences(Arguments):
    sentence_lists: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """Read a sentence given in place of a list as one item, whatever commas it has."""
        if isinstance(data, dict):
            data = dict(data)
            for name, value in data.items():
                is_sentence = isinstance(value, str) and not value.lstrip().startswith("[")
                if is_sentence and name.replace("_", "").lower() in cls.sentence_lists:
                    data[name] = [value]
        return super().normalise(data)


class KnowledgeArguments(Arguments):
    query: str = Field(max_length=20_000, description="A question or keywords.")
    top_k: int = Field(3, ge=1, le=100, description="How many sections to return.")


class ResumeSessionArguments(Arguments):
    pass


class DecisionArguments(_WithSentences):
    sentence_lists: ClassVar[tuple[str, ...]] = ("alternatives",)

    title: Annotated[str, Field(max_length=300), AfterValidator(_not_blank)]
    context: Prose
    decision: Prose
    consequences: Prose
    alternatives: Items | None = None
    status: NewStatus = "accepted"
    tags: Items | None = None
    supersedes: str | None = Field(
        None, max_length=500, coerce_numbers_to_str=True, description="The one it replaces, such as ADR-0001."
    )


class ContractArguments(Arguments):
    slice_name: str
    operations: list[Operation] = Field(min_length=1, max_length=200)
    title: str | None = Field(None, max_length=300)
    version: Annotated[str, Field(max_length=100, coerce_numbers_to_str=True), AfterValidator(_not_blank)] = (
        "1.0.0"
    )
    output_dir: str = "contracts"
    overwrite: bool = False


class HandoffArguments(_WithSentences):
    sentence_lists: ClassVar[tuple[str, ...]] = ("nextsteps", "openquestions")

    summary: Prose
    next_steps: Items | None = None
    open_questions: Items | None = None


class RememberArguments(Arguments):
    text: Annotated[str, Field(max_length=1_000), AfterValidator(_not_blank)]
    scope: PreferenceScope = Field("user", description="user: in every project.")
    category: Category = "other"
    replace_id: str | None = None


class ForgetArguments(Arguments):
    id: str | None = None
    observed: bool = Field(False, description="Reset the habits.")
    all: bool = Field(False, description="The habits, and the user's and this project's preferences.")


@tool("build", read_only=True)
def search_knowledge_base(context: Context, arguments: KnowledgeArguments) -> Result:
    """Search the project's rules, decisions and lessons and the bundled rules on architecture, testing, APIs,
    databases and each stack, in English or Spanish. Use it before designing or writing code."""
    from hexacore.memory.search.query import search, stacks_in_use

    if not arguments.query.strip():
        raise HexaCoreError("The query is empty; say what to look for.")
    return search(context.workspace, arguments.query, arguments.top_k, stacks_in_use(context.workspace))


@tool("memory", read_only=True)
def resume_session(context: Context, arguments: ResumeSessionArguments) -> Result:
    """Get the user's preferences, unfinished plans, last check results, decisions, lessons and the last
    handoff. Use it first in every session."""
    from hexacore.setup.briefing import brief

    return brief(context)


@tool("memory")
def record_decision(context: Context, arguments: DecisionArguments) -> Result:
    """Write the next architecture decision record. Use it for a choice that later work must respect."""
    from hexacore.memory import decisions

    given = arguments.model_dump(exclude={"supersedes"}, exclude_none=True)
    return decisions.record_decision(context, decisions.NewDecision(**given), arguments.supersedes)


@tool("memory", destructive=True)
def define_contract(context: Context, arguments: ContractArguments) -> Result:
    """Write a slice's OpenAPI 3.1 contract. Use it before scaffolding, which then takes the entity's fields
    from it."""
    from hexacore.tasks.scaffold import contracts

    return contracts.define_contract(
        context,
        arguments.slice_name,
        arguments.operations,
        title=arguments.title,
        version=arguments.version,
        folder=arguments.output_dir,
        overwrite=arguments.overwrite,
    )


@tool("memory")
def record_handoff(context: Context, arguments: HandoffArguments) -> Result:
    """Leave a note for the next session or a teammate. Use it before stopping."""
    from hexacore.memory import handoffs

    return handoffs.record_handoff(
        context.workspace, arguments.summary, arguments.next_steps or [], arguments.open_questions or []
    )


@tool("memory")
def remember_preference(context: Context, arguments: RememberArguments) -> Result:
    """Remember how the user likes to work. Use it when they state a lasting preference. Never a secret."""
    from hexacore.memory.profile import remember

    given = arguments.model_fields_set
    scope = arguments.scope if "scope" in given else None
    category = arguments.category if "category" in given else None
    return remember(context.workspace, arguments.text, scope, category, arguments.replace_id)


@tool("memory", destructive=True)
def forget_preference(context: Context, arguments: ForgetArguments) -> Result:
    """Remove one preference, the habits, or all. Use it when the user asks to forget."""
    from hexacore.memory.profile import forget

    if not (arguments.id or arguments.observed or arguments.all):
        raise HexaCoreError("Say what to forget: an id, observed: true, or all: true.")
    if arguments.id and arguments.all:
        raise HexaCoreError("Both an id and all are given; give one of them.")
    return forget(context.workspace, arguments.id, observed=arguments.observed, everything=arguments.all)
