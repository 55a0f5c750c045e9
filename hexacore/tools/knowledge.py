"""Searching the rules."""

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.tools.spec import Arguments, tool
from hexacore.workspace.context import Context


class SearchArguments(Arguments):
    query: str = Field(max_length=20_000, description="A question or keywords.")
    top_k: int = Field(3, ge=1, le=100, description="How many sections to return.")


@tool("build", read_only=True)
def search_knowledge_base(context: Context, arguments: SearchArguments) -> Result:
    """Search the project's rules, decisions and lessons and the bundled rules on architecture, testing, APIs,
    databases and each stack, in English or Spanish. Use it before designing or writing code."""
    from hexacore.memory.search.query import search, stacks_in_use

    if not arguments.query.strip():
        raise HexaCoreError("The query is empty; say what to look for.")
    return search(context.workspace, arguments.query, arguments.top_k, stacks_in_use(context.workspace))
