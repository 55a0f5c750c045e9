"""Declares Ruby: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="ruby",
    install_locations={
        "ruby": (
            ".bundle/config",
            "vendor/bundle/*/*/specifications",
            "{prefix}/version",
            "{prefix}/lib/ruby/gems/*/specifications",
            "{prefix}/versions/*/lib/ruby/gems/*/specifications/.",
            "$GEM_HOME/specifications",
            "/var/lib/gems/*/specifications",
        )
    },
)
