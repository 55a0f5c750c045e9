"""Declares Rust: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="rust",
    crash_words=("rust",),  # From the hint to set RUST_BACKTRACE.
    inline_test_start=r"#\[(?:cfg\(test\)|(?:\w+::)?test)\]\s*+[^;{]{0,300}",
    install_locations={
        "cargo": ("~/.rustup/settings.toml", "~/.rustup/toolchains/*/bin", "$RUSTUP_HOME/toolchains/*/bin")
    },
)
