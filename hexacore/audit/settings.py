"""The audit's settings: the `architecture` section of `hexacore.json`, read and validated."""

import json
import re
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    model_validator,
)

from hexacore.models.audit import RULES, USUAL_LAYERS
from hexacore.models.base import Strict, dotted, first_problem, problem
from hexacore.models.checks import CheckName
from hexacore.models.errors import HexaCoreError, unknown
from hexacore.models.proof import RequiredLevel
from hexacore.parsers.globs import check_size, folded, ignore_matcher, tidy, translate
from hexacore.parsers.structured import parse_json
from hexacore.workspace.paths import Workspace

SETTINGS_FILE = "hexacore.json"
_LARGEST, _LONGEST_LIST = 1_000_000, 5000


def _refuse_escapes(glob: str) -> None:
    """Refuse control characters, which come from a Windows path: in JSON, `src\\tests` holds a tab."""
    if re.search(r"[\0-\x1f]", glob.strip(" ").rstrip()):
        raise problem(f"{glob!r} holds a control character; write / between folders, not a backslash.")


def _glob_with(*placeholders: str) -> AfterValidator:
    """Return a validator that tidies a glob, in which only these placeholders may occur."""

    def check(glob: str) -> str:
        _refuse_escapes(glob)
        if glob.lstrip().startswith("!"):
            raise problem("`!` means nothing here; leave files out with `ignore`.")
        try:
            translate(tidy(glob), dict.fromkeys(placeholders, ""))
        except ValueError as error:
            raise problem(str(error)) from None
        return tidy(glob)

    return AfterValidator(check)


def _ignore_pattern(pattern: str) -> str:
    _refuse_escapes(pattern)
    # Any other backslash escapes, as in `\[id\]`.
    pattern = re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?![\[\]#!? \\])", "/", pattern.strip()))
    try:
        check_size(pattern)
    except ValueError as error:
        raise problem(str(error)) from None
    if re.search(r"\{.*,.*\}", pattern):
        raise problem("these are .gitignore patterns, which have no {a,b}; write one for each.")
    try:
        ignore_matcher([pattern])
    except (ValueError, re.error):
        raise problem(f"{pattern!r} is not a .gitignore pattern.") from None
    return pattern


_Name = Annotated[str, AfterValidator(str.strip)]
_Names = Annotated[list[_Name], Field(max_length=_LONGEST_LIST)]
_SOME = Field(min_length=1, max_length=_LONGEST_LIST)
_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Rank = Annotated[list[Annotated[str, _glob_with()]], _ONE_OR_MORE, _SOME]
_LayoutGlobs = Annotated[list[Annotated[str, _glob_with("slice", "layer")]], _ONE_OR_MORE, _SOME]


class Layer(Strict):
    depends_on: _Names = Field([])
    public: StrictBool = False
    aliases: _Names = Field([])


def _default_layers() -> dict[str, Layer]:
    inner = ["domain", "application"]
    depends_on = {"domain": [], "application": ["domain"], "infrastructure": inner, "presentation": inner}
    return {
        name: Layer.model_validate({"dependsOn": depends_on[name], "aliases": list(aliases)})
        for name, aliases in USUAL_LAYERS.items()
    }


class Architecture(Strict):
    composition_slices: _Names = Field([])
    shared_slices: _Names = Field(["shared"])
    layout: _LayoutGlobs | None = None
    layers: dict[str, Layer] = Field(default_factory=_default_layers, max_length=_LONGEST_LIST)
    order: list[_Rank] = Field([], max_length=_LONGEST_LIST)
    severity: dict[str, Literal["error", "warning", "off"]] = Field({})
    ignore: list[Annotated[str, AfterValidator(_ignore_pattern)]] = Field([], max_length=_LONGEST_LIST)
    max_file_lines: StrictInt = Field(250, ge=1)
    ignore_type_only: StrictBool = False

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        for rule in self.severity:
            if rule not in RULES:
                raise problem(unknown("rule", rule, RULES), "severity", rule)
        owners = self._layers_by_spelling()
        for name, layer in self.layers.items():
            for other in layer.depends_on:
                if folded(other) not in owners:
                    raise problem(unknown("layer", other, self.layers), "layers", name, "dependsOn")
            layer.depends_on = [owners[folded(other)] for other in layer.depends_on]
        return self

    def _layers_by_spelling(self) -> dict[str, str]:
        owners: dict[str, str] = {}
        for name, layer in self.layers.items():
            for spelling in (name, *layer.aliases):
                if not spelling or re.search(r"[/\\*]|^\s|\s$", spelling):
                    raise problem(f"{spelling!r} is not the name of a folder or a file.", "layers", name)
                if (owner := owners.setdefault(folded(spelling), name)) != name:
                    raise problem(f"{spelling!r} already means the layer {owner!r}.", "layers", name)
        return owners


class VerifySettings(Strict):
    checks: list[CheckName] = Field(["test"], min_length=1)
    """What a verification runs unless it is asked for others."""
    require: RequiredLevel | None = None
    """The level of proof below which work is `unverified`. A call can raise it, and not lower it."""
    budget_suites: float = Field(3, gt=0, le=1000)
    """How long the runs in a scratch copy may take together, as a multiple of the test suites' own time."""
    budget_seconds: float = Field(60, ge=0, le=86_400)
    """The budget is never shorter than this: making a copy and building in it take time of their own."""


class _SettingsFile(Strict):
    schema_address: str | None = Field(None, alias="$schema")
    architecture: Architecture = Field(default_factory=lambda: Architecture.model_validate({}))
    verify: VerifySettings = Field(default_factory=lambda: VerifySettings.model_validate({}))

    @classmethod
    def normalise(cls, data: Any) -> Any:
        for key, field in Architecture.model_fields.items() if isinstance(data, dict) else ():
            if field.alias in data:
                raise problem('this key belongs inside "architecture".', field.alias or key)
        return data


def load_settings(workspace: Workspace) -> Architecture:
    """Return the workspace's settings, or the defaults if it has no `hexacore.json`."""
    return _load(workspace).architecture


def load_verify_settings(workspace: Workspace) -> VerifySettings:
    return _load(workspace).verify


def _load(workspace: Workspace) -> _SettingsFile:
    path = workspace.resolve(SETTINGS_FILE)
    if (workspace.root / SETTINGS_FILE).is_symlink() or path.exists():
        return _parse(workspace.read_text(path, _LARGEST))
    return _parse("{}")


@lru_cache(maxsize=8)
def _parse(text: str) -> _SettingsFile:
    if "\0" in text:
        raise HexaCoreError(f"{SETTINGS_FILE} is UTF-16 or binary; save it as UTF-8.")
    try:
        return _SettingsFile.model_validate(parse_json(text, unique=True))
    except ValidationError as error:
        path, message = first_problem(error)
        raise HexaCoreError(": ".join(filter(None, (SETTINGS_FILE, dotted(path), message)))) from None
    except json.JSONDecodeError as error:
        place = f"{SETTINGS_FILE}:{error.lineno}:{error.colno}"
        raise HexaCoreError(f"{place}: not valid JSON ({error.msg}); correct it.") from None
    except ValueError as error:
        raise HexaCoreError(f"{SETTINGS_FILE}: {error}; correct it.") from None
