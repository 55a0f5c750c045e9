"""The jobs that can be submitted to a team's workers.

The fields are the parameters of a deployment, and so the UI's Run form. The docstrings are shown there too.
"""

import re
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from hexacore.models.base import Result, Strict, problem
from hexacore.models.slices import Checks, Description, SliceRequest
from hexacore.models.stacks import MAX_ATTEMPTS

# The server checks these too, before it stores what was typed into the form.
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:]+\])"
_USER = r"(?:[A-Za-z0-9_][A-Za-z0-9._-]*@)?"
_REPOSITORY = (
    rf"^(?:(?:(?:https?|git)://|ssh://{_USER}){_HOST}(?::[0-9]+)?/[^\x00-\x20?#]*"
    rf"|{_USER}{_HOST}:(?![-:]|//)[^\x00-\x20?#@]+"
    r"|(?:file:///|/|[A-Za-z]:[\\/]|\\\\)[^\x00-\x1f]*)$"
)
_REF = r"^(?![-+/.])(?!.*(?:\.\.|//|/\.|@\{|\.lock(?:/|$)|[/.]$))[^\x00-\x20\x7f~^:?*\[\\]*$"
_USERINFO = re.compile(r"(?i)https?://[^/]*@|://[^/]*:[^/]*@|://.*[?#]|^[^/@]*:[^/@]*@")


def _repository(text: str) -> str:
    """Check a git URL. No message repeats it, since it may hold a token."""
    if re.fullmatch(_REPOSITORY, text):
        return text
    if _USERINFO.search(text):
        raise problem(
            "it may hold a credential; give it without a user, password or query, "
            "since workers sign in with their own git credentials."
        )
    raise problem("give an https, ssh, git or file URL, user@host:path, or an absolute path.")


def _ref(text: str) -> str:
    if not re.fullmatch(_REF, text):
        raise problem("git allows no such name; `git help check-ref-format` has the rules.")
    return text


def _branch(text: str) -> str:
    if text in ("HEAD", "@") or text.startswith("refs/"):
        raise problem("give the plain name of a new branch, such as feature/orders.")
    return _ref(text)


Repository = Annotated[
    str, Field(max_length=2_000, json_schema_extra={"pattern": _REPOSITORY}), AfterValidator(_repository)
]
Ref = Annotated[str, Field(max_length=200, json_schema_extra={"pattern": _REF}), AfterValidator(_ref)]
Branch = Annotated[str, Field(max_length=200, json_schema_extra={"pattern": _REF}), AfterValidator(_branch)]
Short = Annotated[str, Field(max_length=1_000)]

_URL = "The git URL, without a user, password or token: workers sign in with their own credentials."
_STACK = "A name from `hexacore stacks`. Leave out if the repository has one stack."
_FOLDER = "The project's folder, if the repository has several."
_CHECKS = "Such as test, typecheck, lint or build."


class Submission(Strict):
    key_noun: ClassVar[str] = "parameter"
    flow: ClassVar[str]

    repository: Repository | None = Field(None, description=f"{_URL} Leave out for the worker's own machine.")
    ref: Ref = Field("HEAD", description="The branch, tag or commit to start from.")

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """Strip the values and drop the empty ones: a form sends blank fields, and pasted spaces."""
        if not isinstance(data, dict):
            return data
        given = {key: value.strip() if isinstance(value, str) else value for key, value in data.items()}
        return {key: value for key, value in given.items() if value not in (None, "")}

    @property
    def title(self) -> str:
        return "Maintenance"


class MaintenanceSubmission(Submission):
    """Reviews the lessons of a repository, or looks after the library and workspaces of one worker."""

    flow: ClassVar[str] = "maintenance"


class BranchSubmission(Submission):
    repository: Repository = Field(description=_URL)
    branch: Branch | None = Field(None, description="The new branch. Default: hexacore/<task>-<run>.")


class OrchestrateSubmission(BranchSubmission):
    """Adds slices to a repository: rules, scaffold, audit and checks. The result is a new branch."""

    flow: ClassVar[str] = "orchestrate_task"

    slices: list[SliceRequest | Short] = Field(min_length=1, max_length=100, description="The slices to add.")
    description: Description | None = Field(
        None, description="What the slices are for. It selects the rules."
    )
    target_stack: Short | None = Field(None, description=_STACK)
    target_dir: Short | None = Field(None, description=_FOLDER)
    qa_checks: Checks = Field(["test"], description=_CHECKS)
    overwrite: bool = Field(False, description="Replace the slices' existing files.")
    auto_fix: bool = Field(True, description="Run auto_fix if a check is red.")

    @property
    def requests(self) -> list[SliceRequest]:
        return [SliceRequest(name=entry) if isinstance(entry, str) else entry for entry in self.slices]

    @property
    def title(self) -> str:
        return f"Add {', '.join(request.name for request in self.requests)}"


class FixSubmission(BranchSubmission):
    """Repairs a repository's red checks, keeping only patches that help. The result is a new branch."""

    flow: ClassVar[str] = "auto_fix"

    stack: Short | None = Field(None, description=_STACK)
    cwd: Short | None = Field(None, description=_FOLDER)
    checks: Checks = Field(["test"], description=_CHECKS)
    max_attempts: int | None = Field(None, ge=1, le=MAX_ATTEMPTS, description="3 unless stacks.yaml says.")

    @property
    def title(self) -> str:
        return f"Fix {', '.join(self.checks)}"


SUBMISSIONS: dict[str, type[Submission]] = {
    kind.flow: kind for kind in (OrchestrateSubmission, FixSubmission, MaintenanceSubmission)
}


class Deployed(Result):
    pool: str
    pool_created: bool
    deployments: list[str]
    next_actions: list[str]
