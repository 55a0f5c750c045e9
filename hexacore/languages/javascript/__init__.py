"""JavaScript and TypeScript, also inside Vue, Svelte and Astro files."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="javascript",
    suffixes=(".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".astro"),
    links_packages=True,
)
