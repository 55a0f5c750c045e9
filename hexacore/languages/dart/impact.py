"""How Dart code depends on other code without an import."""

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(r"dart:mirrors|\bspawn(?:Hybrid)?Uri\("),
    starts_programs=any_of(r"\b(?:Test)?Process\.(?:run|start)"),
    preloaded=any_of(r"(?:^|/)flutter_test_config\.dart$"),
)
