"""The folders that tools fill, and that are not the user's code."""

import os
import re
from pathlib import Path

_DEPENDENCIES = (
    "node_modules bower_components jspm_packages .yarn .pnpm-store .venv venv site-packages __pypackages__ "
    ".eggs .tox .nox .pixi Pods .pub .m2"
)
_BUILD_OUTPUT = (
    "_build .build _site .next .nuxt .output .svelte-kit .angular .docusaurus storybook-static DerivedData "
    "htmlcov .nyc_output TestResults playwright-report"
)
_CACHES = "__pycache__ .dart_tool .gradle .turbo .nx .vite .hypothesis .elixir_ls .vs"
_FOLDERS = frozenset(f"{_DEPENDENCIES} {_BUILD_OUTPUT} {_CACHES}".split())
# Everyday words, which in a folder of uploads or data mean something else.
_BESIDE_SOURCES = frozenset({"build", "coverage", "dist", "obj", "target", "test-results"})
# People keep their own scripts and results under these names too.
_BESIDE_A_MANIFEST = {
    "bin": ("*.*proj", "go.mod", "pom.xml", "build.gradle*"),
    "cover": ("mix.exs",),
    "deps": ("mix.exs", "rebar.config"),
    "out": ("package.json", "pom.xml", "build.gradle*", "*.iml", "CMakeLists.txt"),
    "vendor": ("composer.json", "go.mod", "Gemfile", "Cargo.toml"),
}
_FOLDER_PATTERN = re.compile(r"(.*[._-])?caches?|.*\.egg-info|cmake-build-.*", re.IGNORECASE)
# What a folder of any name holds if it is a cache, a Python environment or a conda environment.
_FOLDER_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
_FILE_PATTERN = re.compile(
    r".*\.(py[cod]|class|o|a|so|dylib|dll|exe|beam|tsbuildinfo|cache|sw[op]|pid)"
    r"|\.(eslint|stylelint)cache|\.coverage(\..*)?|\.DS_Store|Thumbs\.db"
)


def is_regenerable(path: Path, *, is_folder: bool, is_among_data: bool = False) -> bool:
    """Return whether an ignored file or folder is a dependency, build output or a cache.

    `is_among_data` says that the folder which holds it is ignored as well.
    """
    if not is_folder:
        return bool(_FILE_PATTERN.fullmatch(path.name))
    return (
        path.name in _FOLDERS
        or bool(_FOLDER_PATTERN.fullmatch(path.name))
        or (path.name in _BESIDE_SOURCES and not is_among_data)
        or path.parent.name == ".terraform"  # Its folders are downloads, and its files are state.
        or any(any(path.parent.glob(name)) for name in _BESIDE_A_MANIFEST.get(path.name, ()))
        or any(os.path.lexists(path / mark) for mark in _FOLDER_MARKS)
    )
