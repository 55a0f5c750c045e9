"""C#."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="csharp", suffixes=(".cs",), stack_aliases=((".net", "dotnet"), ("c#", "dotnet")))
