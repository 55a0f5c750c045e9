"""How JavaScript code depends on other code without an import."""

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(
        r"""(?<![\w.$])(?:require|import)\(\s*(?!(?:/\*.*?\*/\s*)*["'][^"'\n]*["']\s*[,)])[^\s)]""",
        r"import\.meta\.glob|require\.context|\bnew (?:Shared)?Worker\(|\bfork\(|process\.execPath",
        r"""["'](?:@fastify/autoload|require-(?:all|dir)\w*|@nuxt/test-utils\S*)["']""",
    ),
    starts_programs=any_of(
        r"""child_process|["'](?:execa|tinyexec|cross-spawn|zx|proxyquire|rewire|esmock)["']"""
    ),
    preloaded=any_of(
        r"(?i:(?:^|/)(?:[^/]*[._-])?(?:(?:global-?)?setup(?:-?tests?|-?env)?|polyfills?)(?:\.[\w.]+$|/))",
        r"(?:^|/)(?:__mocks__/|(?:vite|vitest|jest|babel)\.[^/]*$)",
    ),
    never_built=any_of(r"""["']@playwright/test["']"""),
    runner_settings=any_of(r"^(?:\.mocharc.*|package\.json)$"),
)
