"""Declares JavaScript, with TypeScript, Vue, Svelte and Astro: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="javascript",
    links_packages=True,
    distinctive_suffixes=(".mts", ".cts", ".mjs", ".cjs", ".vue", ".svelte", ".astro"),
    inline_test_start=r"if \(import\.meta\.vitest\) ",
    stack_aliases=(
        ("node.js", "node"),
        ("nodejs", "node"),
        ("react-native", "reactnative"),
        ("react_native", "reactnative"),
    ),
    install_locations={
        "node": ("node_modules", "node_modules/@*", ".pnp.cjs", "~/.volta/tools/user/platform.json")
    },
)
