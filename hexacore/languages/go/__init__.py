"""Declares Go: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="go",
    crash_words=("goroutine", "recovered"),
    stack_aliases=(("golang", "go"),),
    install_locations={"go": ("go.work", "vendor/modules.txt", "~/.config/go/env")},
)
