"""What an agent is told as it connects, and what that costs it."""

import json
import re

import jsonschema
import pytest

from hexacore.server.budget import compact
from hexacore.server.settings import ServerSettings
from hexacore.tools.catalog import TOOLS
from hexacore.tools.spec import describe
from hexacore.tools.workspaces import WorkspaceOptions
from tests.support.mcp import connect

# A star marks what a read-only server keeps.
TOOLSETS = {
    "build": """search_knowledge_base* execute_scaffolding run_quality_assurance check_architecture*
        orchestrate_task resume_plan get_run* cancel_run""",
    "fix": "auto_fix apply_patch verify_work create_checkpoint list_checkpoints* rollback_changes",
    "memory": """resume_session* record_decision define_contract record_handoff
        remember_preference forget_preference""",
    "learning": "record_lesson rate_lesson review_lessons* export_skills share_lessons merge_lessons",
    "plans": "create_plan hexecute update_step",
    "registry": """list_entities* get_entity* search_entities* get_entity_property*
        create_entity edit_entity delete_entity""",
}


def test_each_toolset_has_its_tools():
    found = {(tool.toolset, name + "*" * tool.read_only) for name, tool in TOOLS.items()}
    assert found == {(toolset, name) for toolset, names in TOOLSETS.items() for name in names.split()}


@pytest.mark.slow
@pytest.mark.anyio
async def test_all_tools_together_are_few_flat_and_cheap(scratch):
    scratch.write({".hexagen/registry/config.yml": ""})
    async with connect(scratch) as client:
        tools = (await client.list_tools()).tools
    assert len(TOOLS) == len(tools) <= 40
    sent = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    assert len(compact(sent)) / 4 < 7000
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.output_schema is None
        assert "Use it" in tool.description
        assert tool.annotations.read_only_hint == TOOLS[tool.name].read_only
        assert not any(word in json.dumps(tool.input_schema) for word in ("$ref", "anyOf", "null"))
    assert scratch.cli("mcp", "--capabilities").json["tools"] == sent


def test_nested_steps_are_published_three_deep():
    schema, depth = describe(TOOLS["create_plan"])["inputSchema"], 0
    while "steps" in schema["properties"]:
        schema, depth = schema["properties"]["steps"]["items"], depth + 1
    assert depth == 3


def test_the_instructions_say_how_to_work_with_the_tools_that_are_offered(scratch):
    def named(**options):
        settings = ServerSettings(WorkspaceOptions(str(scratch.root), **options))
        return [word for word in re.findall(r"\w+", settings.instructions) if word in TOOLS]

    way = ["resume_session", "auto_fix", "apply_patch", "verify_work", "record_lesson"]
    assert [name for name in named() if name in way] == way
    assert "list_entities" not in named()
    assert all(TOOLS[name].read_only for name in named(read_only=True))
