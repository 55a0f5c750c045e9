"""Declares C#: the suffixes of its files, and where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="csharp",
    suffixes=(".cs",),
    stack_aliases=((".net", "dotnet"), ("c#", "dotnet")),
    install_locations={"dotnet": ("{prefix}/dotnet/sdk", "{prefix}/dotnet/shared/*", "~/.dotnet/sdk")},
)
