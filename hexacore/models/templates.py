"""The schema of a template folder's `manifest.yaml`. Its strings are Jinja templates."""

from pydantic import Field

from hexacore.models.base import Strict
from hexacore.models.slices import LayerName
from hexacore.models.values import Pattern, Text


class ManifestEntry(Strict):
    """The conditions under which a file, an edit or a piece of advice applies."""

    layers: list[LayerName] = Field(default_factory=list)
    """Applies once the slice has all of these layers, in the call that adds one of them. Empty: always."""
    test: bool = False
    """Left out with `includeTests: false`."""
    when: str | None = None
    """A Jinja expression."""


class FileRule(ManifestEntry):
    template: str | None = None
    """Without one, the file is empty."""
    path: str
    keep: bool = False
    """Shared with other slices or with the host: created if absent, and never overwritten."""


class EditRule(ManifestEntry):
    """Adds lines to a file that is not the slice's own."""

    path: str
    insert: str
    unless: str | None = None
    """A regular expression: the edit is there already. By default, the inserted text itself."""
    among: Pattern | None = None
    """Insert in alphabetical order among the lines that match, if any do."""
    after: Pattern | None = None
    """Else after the last line that matches."""
    before: Pattern | None = None
    """Else before the first line that matches. Else at the end."""
    apart: bool = False
    """Unless it goes `among` other lines, set it off with blank lines."""


class AdviceRule(ManifestEntry):
    text: str


class TemplateManifest(Strict):
    keywords: list[Text] = Field(default_factory=list)
    """Refused as a slice's name, avoided as the entity's, and escaped by the `unreserved` filter."""
    reserved_slices: list[Text] = Field(default_factory=list)
    reserved_entities: list[Text] = Field(default_factory=list)
    """Names that the generated code needs. Such an entity gets the suffix `Entity`."""
    reserved_fields: list[Text] = Field(default_factory=list)
    variables: dict[str, str] = Field(default_factory=dict)
    """Rendered in order; each can use those before it."""
    files: list[FileRule] = Field(min_length=1)
    edits: list[EditRule] = Field(default_factory=list)
    next_actions: list[AdviceRule] = Field(default_factory=list)
