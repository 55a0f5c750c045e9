"""The schema of `stacks.yaml`. The descriptions here are published in its JSON Schema."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, StrictInt, model_validator

from hexacore.models.base import Strict, problem
from hexacore.models.checks import CheckName
from hexacore.models.errors import unknown
from hexacore.models.values import (
    Argv,
    Env,
    Glob,
    Ignores,
    LowerName,
    Name,
    Paths,
    Pattern,
    Seconds,
    SlashPath,
    Text,
)

Task = Literal["rules", "scaffold", "audit", "qa", "auto_fix", "command"]
TASKS = get_args(Task)
MAX_ATTEMPTS = 20
_REPEATS_OVER: dict[str, Literal["slices", "checks"]] = {"scaffold": "slices", "qa": "checks"}


class Condition(Strict):
    """Holds when a file in the project's folder matches."""

    file: Glob = Field(description="A glob, relative to the project's folder.")
    contains: Pattern | None = Field(None, description="A regular expression that the file must match.")


class Detect(Strict):
    files: list[Glob] = Field(min_length=1, description="File names (globs) that mark a project's folder.")
    when: list[Condition] = Field([], description="If given, one of these must hold too.")
    replaces: list[str] = Field([], description="Stacks that a folder of this stack is not.")
    owns_nested: list[Condition] = Field(
        [], description="If one holds, folders of this stack below are members of this project."
    )


class Command(Strict):
    run: Argv | None = Field(None, description="The program and its arguments. No shell reads it.")
    when: list[Condition] = Field([], description="If given, the command applies only when one holds.")
    unless: list[Condition] = Field([], description="The command does not apply when one of these holds.")
    report: str = Field("exit-code", description="The format of the runner's report.")
    report_path: Glob | None = Field(
        None, description="A glob for reports that the runner writes in the project, if not to {report}."
    )
    stdout_is_report: bool = Field(False, description="Standard output is the report.")
    pattern: Pattern | None = Field(
        None, description="For `report: pattern`: a line with the groups file, line, message and name."
    )
    default_scope: list[Text] = Field([], description="What {scope} stands for when no scope is given.")
    empty_exit_codes: list[int] = Field([], description="Exit codes that mean: there was nothing to run.")
    stops_early: list[Condition] = Field(
        [], description="If one holds, the runner stops at a failure, so the baseline accepts none."
    )
    missing: Pattern | None = Field(None, description="Output that means the tool is not installed.")
    probe: Argv | None = Field(None, description="For `doctor`: a quick command that fails without the tool.")
    install: str | None = Field(None, description="How to get the tool.")
    env: Env = Field({}, description="Environment variables for this command.")
    timeout: Seconds = Field(600, description="Seconds until the runner and its children are ended.")


class CheckSpec(Command):
    variants: dict[Name, Command] = Field(
        {}, description="Without `run`: the first of these that applies and is installed is used."
    )

    @model_validator(mode="after")
    def _has_a_command(self) -> Self:
        if self.run is None and not (self.variants and all(v.run for v in self.variants.values())):
            raise problem("a check needs `run`, or `variants` that each have one.")
        return self

    def commands(self) -> list[Command]:
        """The candidates in order. Variants inherit the keys that they don't set."""
        if self.run:
            return [self]
        return [
            self.model_copy(
                update={key: getattr(variant, key) for key in variant.model_fields_set}
                | {"env": self.env | variant.env}
            )
            for variant in self.variants.values()
        ]


class FixerCommand(Strict):
    """A program that repairs what a check reports."""

    run: Argv = Field(description="The program and its arguments. {files} is the files with findings.")
    checks: list[CheckName] = Field(["lint"], description="The checks whose findings it repairs.")
    when: list[Condition] = Field([], description="If given, the fixer applies only when one holds.")
    unless: list[Condition] = Field([], description="The fixer does not apply when one of these holds.")
    env: Env = Field({}, description="Environment variables for this command.")
    timeout: Seconds = Field(300, description="Seconds until the program is ended.")


class Limits(Strict):
    retries: StrictInt = Field(
        default=0, ge=0, le=100, description="Further attempts. Never for a red check."
    )
    retry_delay: float = Field(default=0, ge=0, le=3600, description="Seconds between attempts.")
    timeout: Seconds = Field(default=600, description="Seconds for one attempt.")


class PipelineStep(Limits):
    task: Task
    run: Argv | None = Field(None, description="For `command`: the program and its arguments.")
    env: Env = Field({}, description="For `command`: environment variables.")
    needs: list[str] = Field([], description="Steps that must end first.")
    each: Literal["slices", "checks"] | None = Field(None, description="Repeat the step for each of these.")
    when: Literal["green", "red", "always"] = Field(
        "green", description="Run if all needed steps passed, if one failed, or in both cases."
    )

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("task"), str) and data["task"] not in TASKS:
            raise problem(unknown("task", data["task"], TASKS), "task")
        return data

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if self.task == "command" and self.run is None:
            raise problem("a `command` step needs `run`.", "task")
        if self.task != "command" and (self.run or self.env):
            raise problem(
                f"only a `command` step takes this, not `{self.task}`.", "run" if self.run else "env"
            )
        if self.task != "command":
            repeats = _REPEATS_OVER.get(self.task)
            if self.each not in (None, repeats):
                raise problem(f"a `{self.task}` step can't repeat over {self.each}.", "each")
            self.each = repeats
        return self


def _is_a_graph(steps: dict[str, PipelineStep]) -> dict[str, PipelineStep]:
    for name, step in steps.items():
        if step.task == "auto_fix":  # A pipeline may drop these two without saying so here as well.
            step.needs = [need for need in step.needs if need in steps or need not in ("audit", "qa")]
        for need in step.needs:
            if need not in steps:
                raise problem(f"{name} needs an {unknown('step', need, steps)}", name, "needs")
    try:
        TopologicalSorter({name: step.needs for name, step in steps.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise problem(f"the steps form a cycle: {' needs '.join(cycle)}.", cycle[0], "needs") from None
    return steps


Pipeline = Annotated[dict[Name, PipelineStep], Field(min_length=1), AfterValidator(_is_a_graph)]


class AutoFix(Strict):
    """The loop and its judge are code. These are its fixers and its limits."""

    fixers: list[Literal["stack", "sampling", "model"]] = Field([], description="Who is asked, in order.")
    attempts: StrictInt = Field(3, ge=1, le=MAX_ATTEMPTS, description="Unless the call gives maxAttempts.")
    guards: list[CheckName] = Field([], description="Checks that no patch may break, asked for or not.")
    brief_chars: StrictInt = Field(18_000, ge=2_000, le=400_000, description="The size limit of a brief.")
    reply_timeout: Seconds = Field(120, description="Seconds for the client's model to answer.")
    patch: Limits = Field(default_factory=Limits)
    qa: Limits = Field(default_factory=Limits)
    rollback: Limits = Field(default_factory=Limits)


class Pipelines(Strict):
    orchestrate: Pipeline
    auto_fix: AutoFix = Field(default_factory=lambda: AutoFix.model_validate({}), alias="auto_fix")


class Stack(Strict):
    language: LowerName | None = Field(
        None, description="Selects the code that knows this language's habits."
    )
    detect: Detect
    sources: Ignores = Field([], description="Source files, as .gitignore patterns.")
    tests: Ignores = Field([], description="Test files, as .gitignore patterns. The audit exempts them.")
    guarded: Ignores = Field(
        [],
        description="Other files that steer the checks, as .gitignore patterns. No patch may touch them.",
    )
    layout: list[SlashPath] = Field([], description="Where slices are, relative to the project's folder.")
    caches: list[str] = Field(
        [], description="Names of folders that tools rebuild, and that a rollback may drop with their parent."
    )
    installed: list[SlashPath] = Field(
        [], description="Ignored folders that installing the dependencies fills. A scratch copy borrows them."
    )
    manifests: list[Glob] = Field(
        [], description="Names of files, besides `detect.files`, that give the paths of dependencies."
    )
    toolchain: dict[str, str] = Field(
        {}, description="For `doctor`: the programs it needs, and how to get each."
    )
    tool_dirs: list[SlashPath] = Field(
        [], description="Searched for programs before PATH, here and in parents."
    )
    env: Env = Field({}, description="Environment variables for every command.")
    copy_env: Env = Field(
        {}, description="Variables that win over all others in a scratch copy. An empty one is removed."
    )
    env_file: Paths = Field(
        [], description="Env files, relative to the project's folder. `env` wins over them. Never shown."
    )
    depends_on: Paths = Field(
        [], description="Folders of the workspace whose changes concern this project, beyond its manifests'."
    )
    requires: list[Argv] = Field([], description="If one of these commands fails, checks are skipped.")
    checks: dict[CheckName, CheckSpec] = Field({})
    fixers: dict[Name, FixerCommand] = Field(
        {}, description="The stack's own fixers. All that apply run, in order."
    )
    pipelines: Pipelines


class StacksFile(Strict):
    """The top level, before `defaults` and `projects` are merged into each stack."""

    defaults: dict[str, Any] = Field({}, description="Merged under every stack.")
    stacks: dict[Name, dict[str, Any] | None] = Field({}, description="The stacks, by name.")
    projects: dict[Text, dict[str, Any] | None] = Field(
        {}, description="Settings for one folder, merged over its stack's. Null: not a project."
    )

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """A section whose entries are all commented out reads as null."""
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )
