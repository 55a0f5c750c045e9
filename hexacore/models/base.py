"""The base classes of all models: snake_case in Python, camelCase on the wire and on disk."""

import json
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from hexacore.models.errors import unknown

KeyPath = tuple[str | int, ...]


class Model(BaseModel):
    # Validators are built on first use, which keeps start-up short.
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    # Through the standard library, which can escape a file name that is not valid UTF-8.
    def to_bytes(self) -> bytes:
        return json.dumps(self.model_dump(), indent=1).encode() + b"\n"

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls.model_validate(json.loads(content))


class Result(Model):
    """What a tool returns."""

    _recovered: list[str] = PrivateAttr(default_factory=list)

    @property
    def recovered(self) -> list[str]:
        """Notes on what the call first did about work that a killed process had left."""
        return self._recovered

    def to_json(self) -> dict[str, Any]:
        return ({"recovered": self.recovered} if self.recovered else {}) | super().to_json()

    @property
    def green(self) -> bool:
        """Whether the outcome is good. If not, the command line exits with 2."""
        return True


class Strict(Model):
    """A model of users' input. It refuses unknown keys, since dropping one would change what happens."""

    model_config = ConfigDict(extra="forbid")
    key_noun: ClassVar[str] = "key"

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        data = cls.normalise(data)
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known and key not in cls.model_fields:
                    message = unknown(cls.key_noun, str(key), known)
                    details = {"message": message, "below": (key,), "unknown": cls.key_noun}
                    raise PydanticCustomError("problem", "{message}", details)
        return data

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """Rewrite other accepted spellings of the input before it is validated."""
        return data


def optional() -> Any:
    """Declare a field that is left out of the JSON while it is None."""
    return Field(default=None, exclude_if=lambda value: value is None)


def problem(message: str, *below: str | int) -> PydanticCustomError:
    """Make a validation error about a key below the model that raises it."""
    return PydanticCustomError("problem", "{message}", {"message": message, "below": below})


def first_problem(error: ValidationError) -> tuple[KeyPath, str]:
    """Return the key at which the input is wrong, and a sentence that says why."""
    detail = error.errors(include_url=False)[0]
    context = detail.get("ctx", {})
    path = tuple(key for key in (*detail["loc"], *context.get("below", ())) if key != "[key]")
    if detail["type"] == "problem":
        return path, detail["msg"]
    if detail["type"] == "missing":
        return path, "a value is required."
    expected = "Input should be a mapping" if detail["type"] == "model_type" else detail["msg"]
    return path, f"{expected[0].lower()}{expected[1:]} (got {detail['input']!r:.80})."


def is_unknown_key(error: ValidationError, key_noun: str) -> bool:
    """Return whether the first problem is an unknown key of a `Strict` model with this `key_noun`."""
    return error.errors(include_url=False)[0].get("ctx", {}).get("unknown") == key_noun


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
