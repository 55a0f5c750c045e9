"""C#."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="csharp", suffixes=(".cs",))
