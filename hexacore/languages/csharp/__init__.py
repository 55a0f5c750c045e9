"""Declares C#: its stack's other names, and where the SDK is installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="csharp",
    stack_aliases=((".net", "dotnet"), ("c#", "dotnet")),
    install_locations={"dotnet": ("{prefix}/dotnet/sdk", "{prefix}/dotnet/shared/*", "~/.dotnet/sdk")},
)
