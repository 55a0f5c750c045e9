"""What changes in Ruby code when a slice is moved or cloned."""

from functools import cached_property
from posixpath import basename

import inflection

from hexacore.languages.base.codebase import parent
from hexacore.languages.base.renaming import Mover, Renaming, layout_misfit


class RubyMover(Mover):
    relative_path = r"""(?<=require_relative ['"])[^'"]+"""

    @cached_property
    def modules(self) -> dict[str, str]:
        if not self.variables["rails"]:
            return {}
        if not self.placement.is_slice_first or parent(parent(self.placement.root)) != "app":
            raise layout_misfit("Rails loads a slice's modules only from app/<any folder>/<slice>/<layer>")
        return {
            basename(old).title(): inflection.camelize(basename(new))
            for old, new in self.placement.layers.items()
        }


RENAMING = Renaming(
    mover=RubyMover,
    capitalises_folders=True,
    url_joiner="_",
    imports=r"^[ \t]*require(?:_relative)?\b.*",
    relative_import=r"""['"]\.|_relative""",
    idioms=(r"^[ \t]*(post) +(?![=.])", r"(?<!\w):post\b(?=, ['\"])", r"\b(?:content_tag|raw_post)\b"),
    keywords=("case", "class", "module", "return", "alias", "yield"),
    declarators=("class", "def", "module"),
)
