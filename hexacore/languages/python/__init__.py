"""Declares Python: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="python",
    links_packages=True,
    package_caches=("__pycache__",),
    incidental_variables=("PYTEST_CURRENT_TEST",),
    colour_variables=("PY_COLORS", "MYPY_FORCE_COLOR"),
    install_locations={
        "python3": (
            "{prefix}/lib*/*/*-packages",
            "{prefix}/local/lib/*/*-packages",
            "{prefix}/Lib/site-packages",
            "{prefix}/version",
            "{prefix}/versions/*/lib/*/site-packages/.",
            "$UV_PROJECT_ENVIRONMENT/lib/*/site-packages",
            "~/.local/lib/python*/site-packages",
            "~/.cache/pypoetry/virtualenvs/*/lib/*/site-packages/.",
            "~/Library/Caches/pypoetry/virtualenvs/*/lib/*/site-packages/.",
            "~/.local/share/virtualenvs/*/lib/*/site-packages/.",
        )
    },
)
