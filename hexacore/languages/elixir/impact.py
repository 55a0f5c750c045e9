"""How Elixir code depends on other code without an import."""

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(
        r"\bModule\.(?:safe_)?concat\b|ConnTest\b|ConnCase\b|\bCode\.(?:require|eval|compile)_"
    ),
    starts_programs=any_of(r"\bSystem\.(?:cmd|shell)\b|\bMix\.Task\.(?:re)?run\b"),
    acts_everywhere=any_of(r"^\s*(?:defimpl|use Application)\b"),
    preloaded=any_of(r"(?:^|/)(?:test_helper\.exs$|mix\.exs$|config/)"),
    found_by_name=True,
)
