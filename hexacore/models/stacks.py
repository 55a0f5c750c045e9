"""The schema of `stacks.yaml`. The descriptions here are published in its JSON Schema."""

from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, field_validator, model_validator

from hexacore.models.base import Strict, problem
from hexacore.models.checks import STANDARD_CHECKS, CheckName
from hexacore.models.errors import unknown
from hexacore.models.task_registry import (
    BUNDLED_TASKS,
    INSTALLED_TASK,
    PipelineName,
    Repeat,
    TaskSpec,
    task_names,
)
from hexacore.models.values import (
    MAX_SECONDS,
    Argv,
    EntryName,
    Env,
    Glob,
    Ignores,
    LowerName,
    Paths,
    Pattern,
    Seconds,
    SlashPath,
    Text,
)

MAX_ATTEMPTS = 20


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
    variants: dict[EntryName, Command] = Field(
        {}, description="Without `run`: the first of these that applies and is installed is used."
    )

    @model_validator(mode="after")
    def _has_a_command(self) -> Self:
        has_runnable_variants = self.variants and all(variant.run for variant in self.variants.values())
        if self.run is None and not has_runnable_variants:
            raise problem("a check needs `run`, or `variants` that each have one.")
        return self

    def commands(self) -> list[Command]:
        """Return the candidates in order. Variants inherit the keys that they don't set."""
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
    task: str = Field(
        description="A bundled task, or one that an installed package gives.",
        json_schema_extra=lambda schema: schema.update(enum=list(task_names())),
    )
    run: Argv | None = Field(None, description="For `command`: the program and its arguments.")
    env: Env = Field({}, description="For `command`: environment variables.")
    options: dict[str, Any] = Field({}, description="For an installed task: its own settings.")
    needs: list[str] = Field([], description="Steps that must end first.")
    each: Repeat | None = Field(None, description="Repeat the step for each of these.")
    when: Literal["green", "red", "always"] = Field(
        "green", description="Run if all needed steps passed, if one failed, or in both cases."
    )

    @property
    def spec(self) -> TaskSpec:
        return BUNDLED_TASKS.get(self.task, INSTALLED_TASK)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        name = data.get("task") if isinstance(data, dict) else None
        if isinstance(name, str) and name not in BUNDLED_TASKS and name not in task_names():
            hint = unknown("task", name, task_names())
            raise problem(f"{hint} A package that gives a task must be installed beside HexaCore.", "task")
        return data

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        spec = self.spec
        if spec.takes_command and self.run is None:
            raise problem(f"a `{self.task}` step needs `run`.", "task")
        if not spec.takes_command and (self.run or self.env):
            key = "run" if self.run else "env"
            raise problem(f"only a `command` step takes this, not `{self.task}`.", key)
        if self.options and spec is not INSTALLED_TASK:
            raise problem(f"only an installed task takes this, not `{self.task}`.", "options")
        if not spec.external:
            if self.each not in (None, spec.each):
                raise problem(f"a `{self.task}` step can't repeat over {self.each}.", "each")
            self.each = spec.each
        return self


def _checked_pipeline(pipeline: PipelineName, steps: dict[str, PipelineStep]) -> dict[str, PipelineStep]:
    """Return the steps, with the experiments last, if each suits the pipeline and they form a graph."""
    steps = _fixed_steps(pipeline, steps) | steps
    steps = dict(sorted(steps.items(), key=lambda named: named[1].spec.experiments))
    for name, step in steps.items():
        if pipeline not in step.spec.functions:
            raise problem(f"the task `{step.task}` can't be a step of `{pipeline}`.", name, "task")
        if pipeline == "verify" and step.each == "slices":
            raise problem("a verification has no slices to repeat over.", name, "each")
        step.needs = [need for need in step.needs if need in steps or need not in step.spec.optional_needs]
    _require_graph(steps)
    return steps


def _fixed_steps(pipeline: PipelineName, steps: dict[str, PipelineStep]) -> dict[str, PipelineStep]:
    """Return the steps that always run. An override may change their limits, and nothing else."""
    fixed = {}
    for name, spec in BUNDLED_TASKS.items():
        if spec.fixed and pipeline in spec.functions:
            fixed[name] = PipelineStep.model_validate({"task": name, "timeout": MAX_SECONDS})
            step = steps.get(name, fixed[name])
            if step.task != name or step.needs or step.when != "green":
                raise problem(f"`{name}` always runs; only its limits can be set.", name)
    return fixed


def waits_of_experiments(steps: dict[str, PipelineStep]) -> dict[str, list[str]]:
    """Return the steps that each experiment follows, whatever their outcome."""
    before = [name for name, step in steps.items() if step.spec.runs_checks]
    experiments = [name for name, step in steps.items() if step.spec.experiments]
    return {name: before + experiments[:index] for index, name in enumerate(experiments)}


def _require_graph(steps: dict[str, PipelineStep]) -> None:
    for name, step in steps.items():
        for need in step.needs:
            if need not in steps:
                raise problem(f"{name} needs an {unknown('step', need, steps)}", name, "needs")
    try:
        waits = waits_of_experiments(steps)
        TopologicalSorter(
            {name: [*step.needs, *waits.get(name, ())] for name, step in steps.items()}
        ).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise problem(f"the steps form a cycle: {' needs '.join(cycle)}.", cycle[0], "needs") from None


Pipeline = dict[EntryName, PipelineStep]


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
    orchestrate: Annotated[
        Pipeline, Field(min_length=1), AfterValidator(partial(_checked_pipeline, "orchestrate"))
    ]
    verify: Annotated[Pipeline, AfterValidator(partial(_checked_pipeline, "verify"))] = Field(
        {}, validate_default=True
    )
    auto_fix: AutoFix = Field(default_factory=lambda: AutoFix.model_validate({}), alias="auto_fix")


def _not_a_misspelling(name: Any) -> Any:
    """Refuse `tests` and the like. Its author would believe that it replaces the bundled `test`."""
    folded = "".join(filter(str.isalnum, str(name).lower())).removesuffix("s")
    if folded in STANDARD_CHECKS and name != folded:
        raise problem(f"this is too like the standard check {folded!r}; use that name, or a distinct one.")
    return name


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
    checks: dict[Annotated[CheckName, BeforeValidator(_not_a_misspelling)], CheckSpec] = Field(
        {}, description="The checks, by name: test, typecheck, lint, build, and any of your own."
    )
    fixers: dict[EntryName, FixerCommand] = Field(
        {}, description="The stack's own fixers. All that apply run, in order."
    )
    pipelines: Pipelines

    @field_validator("checks", mode="before")
    @classmethod
    def _has_each_check_once(cls, checks: Any) -> Any:
        """Refuse `db` beside `DB`. They would not merge, and one would silently replace the other."""
        spellings: dict[str, object] = {}
        for name in checks if isinstance(checks, dict) else ():
            if (twin := spellings.setdefault(str(name).strip().lower(), name)) != name:
                raise problem(f"this is the same check as {twin!r}; spell both alike.", name)
        return checks


class StacksFile(Strict):
    """The top level, before `defaults` and `projects` are merged into each stack."""

    defaults: dict[str, Any] = Field({}, description="Merged under every stack.")
    stacks: dict[EntryName, dict[str, Any] | None] = Field({}, description="The stacks, by name.")
    projects: dict[Text, dict[str, Any] | None] = Field(
        {}, description="Settings for one folder, merged over its stack's. Null: not a project."
    )

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """A section whose entries are all commented out reads as null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None}
