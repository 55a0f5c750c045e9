"""Rewriting paths, so that nothing in a copy leads to the real tree and its output names the real tree."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

# A path starts here. It is not the end of a longer one, of a glob or of an alias (`@/app`), or a URL's host.
# The one hyphen that may precede it is that of a shell's default, `${NAME:-/path}`.
_START = r"(?<![\w.~})@*#$])(?<!(?<!:)-)(?<!:/)"
_END = r"(?![^\s/\\\"'`:;,)\]}<>])"
_UPWARDS = re.compile(r"(?<![\w./\\}-])(?:\.\.[/\\])+\.?[\w@][\w@./\\-]*")


class Relocation:
    """Translates between a real folder and its copy."""

    def __init__(self, real: Path, copy: Path, is_manifest: Callable[[str], object]) -> None:
        self.real, self.copy, self._is_manifest = real, copy, is_manifest
        self._spellings = {quote(str(real)): quote(str(copy)), str(real): str(copy)}
        self._needles = [os.fsencode(spelling) for spelling in self._spellings]
        end = _END
        if len(real.parts) <= 2:
            # A text such as `/app` may as well be a route, so it counts only before one of its entries.
            end = f"(?=/(?:{'|'.join(map(re.escape, os.listdir(real)))}){_END})"
        self._real_path = re.compile(f"{_START}(?:{'|'.join(map(re.escape, self._spellings))}){end}")

    def into_copy(self, text: str) -> str:
        """Point the real folder's absolute paths in `text` at the copy."""
        if text == str(self.real):
            return str(self.copy)
        return self._real_path.sub(lambda match: self._spellings[match[0]], text)

    def out_of_copy(self, text: str) -> str:
        text = text.replace(str(self.copy), str(self.real))
        return text.replace(quote(str(self.copy)), quote(str(self.real)))

    def variable(self, text: str) -> str:
        """Return a variable's value for the copy, also if it names a real file by way of a link."""
        moved = self.into_copy(text)
        if moved == text and os.path.isabs(text) and not Path(text).is_relative_to(self.real):
            path = Path(os.path.realpath(text))
            if path.is_relative_to(self.real):
                return str(self.copy / path.relative_to(self.real))
        return moved

    def content(self, path: str, content: bytes) -> bytes:
        """Return a real file's content with its paths rewritten for the copy. A binary file is unchanged."""
        leads_up = b".." in content and self._is_manifest(path.rpartition("/")[2])
        if not (leads_up or any(needle in content for needle in self._needles)) or b"\0" in content:
            return content
        text = self.into_copy(content.decode(errors="surrogateescape"))
        if leads_up:
            text = _UPWARDS.sub(lambda match: self._anchored(path, match[0]), text)
        return text.encode(errors="surrogateescape")

    def real_content(self, path: str, content: bytes, original: bytes) -> bytes:
        """Undo `content` for a file that was made from `original`, and that a program has changed since."""
        text = content.decode(errors="surrogateescape")
        if self._is_manifest(path.rpartition("/")[2]):
            for relative in _UPWARDS.findall(original.decode(errors="surrogateescape")):
                anchored = re.escape(self._anchored(path, relative))
                text = re.sub(anchored + _END, relative.replace("\\", "\\\\"), text)
        return self.out_of_copy(text).encode(errors="surrogateescape")

    def link(self, path: str, target: str, real_folder: Path | None = None) -> str:
        """Return the target for the copy's link at `path`, given that of the real link.

        `real_folder` is the folder of the real link, if the copy has it from elsewhere.
        """
        folder = os.path.dirname(path)
        climbs_out = os.path.normpath(os.path.join(folder, target)).split(os.sep)[0] == os.pardir
        if not (os.path.isabs(target) or climbs_out or real_folder):
            return target
        destination = Path(os.path.realpath((real_folder or self.real / folder) / target))
        if destination.is_relative_to(self.real):
            return os.path.relpath(destination, self.real / folder)
        return str(destination)

    def _anchored(self, manifest: str, relative: str) -> str:
        """Make a path absolute if it names a dependency beside the real folder, which the copy lacks."""
        destination = Path(os.path.normpath((self.real / manifest).parent / relative.replace("\\", "/")))
        if destination.is_relative_to(self.real) or not os.path.exists(destination):
            return relative
        return destination.as_posix() + ("/" if relative.endswith("/") else "")
