"""How PHP code depends on other code without an import."""

import re

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(
        r"Foundation\\Testing|Testbench|\b(?:Kernel|Web)TestCase\b|\bnew \$|\$\w+::(?!class)\w|\bglob\(",
        r"\b(?:require|include)(?:_once)?\b[^;\n]*\$",
    ),
    starts_programs=any_of(r"\b(?:exec|shell_exec|proc_open|passthru)\(|\bnew Process\("),
    global_names=re.compile(r"""^function (\w+)\(|function_exists\(["'](\w+)""", re.MULTILINE),
    preloaded=any_of(r"(?:^|/)(?:bootstrap|Pest|helpers|functions)\.php$"),
    found_by_name=True,
    runner_settings=any_of(r"^(?:composer\.json|phpunit.*)$"),
)
