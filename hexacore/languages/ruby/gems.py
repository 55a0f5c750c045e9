"""The Ruby projects of a workspace: which of them load which, and the names that belong to gems."""

import re
from collections.abc import Iterator

from hexacore.languages.base.codebase import Codebase, join, located, nearest, parent, reachable

COMMENT = re.compile(r"^=begin.*?^=end|(?:^|\s)#[^\n]*", re.MULTILINE | re.DOTALL)
LOCAL_PATH = re.compile(r"""\bpath(?::|\s*=>)?[\s(]*["']([^"'\n]+)["']""")
GEM = re.compile(r"""(?:\bgem|\.add_\w*dependency)[\s(]+["']([\w.-]+)["']""")
LOCKED_GEM = re.compile(r"^ {4}([\w.-]+) \(", re.MULTILINE)
TEST = re.compile(r"(?:^|/)(?:spec|test)/|_(?:spec|test)\.rb$")
BUILT_IN = """
    Array Base64 BasicObject Benchmark BigDecimal CGI CSV Class Comparable Complex Data Date DateTime Digest
    Dir ERB Encoding Enumerable Enumerator Errno Exception FalseClass File FileUtils Float Gem Hash IO IPAddr
    Integer JSON Kernel Logger Marshal Math Method Module Monitor Net NilClass Numeric Object OpenSSL
    OpenStruct Pathname Proc Process Psych Queue Rack Rake Random Range Rational Regexp SecureRandom Set
    Signal Singleton Socket StandardError String StringIO Struct Symbol Tempfile Thread Time Timeout TrueClass
    URI YAML Zlib
"""
RAILS = """
    AbstractController ActionCable ActionController ActionDispatch ActionMailer ActionView ActiveJob
    ActiveModel ActiveRecord ActiveStorage ActiveSupport Arel Rails
"""


def is_test(path: str) -> bool:
    return TEST.search(path) is not None


def plain(name: str) -> str:
    """Equal for a constant and its file, whatever the inflections: `HTMLParser`, `html_parser`."""
    return name.replace("_", "").lower()


def with_suffix(path: str) -> str:
    return path if path.endswith(".rb") else f"{path}.rb"


class Projects:
    """A project is a folder with a Gemfile. Files under none belong to the workspace's root."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._gemfiles = {
            parent(path): path for path in codebase.named("gems.rb") + codebase.named("Gemfile")
        }
        self._gemspecs = codebase.named("*.gemspec")
        self._loads: dict[str, set[str]] = {folder: set() for folder in ("", *self._gemfiles)}
        for project, loaded in self._links():
            self._loads[project].add(loaded)
        self.loaded = {project: reachable([project], self._loads.get) for project in self._loads}
        """For each project, itself and all that it loads."""
        self.visible = {
            project: frozenset().union(*(group for group in self.loaded.values() if project in group))
            for project in self.loaded
        }
        """Constants are global, so an engine also sees the application that loads it, and its siblings."""

    def of(self, path: str) -> str:
        return nearest(path, self._gemfiles) or ""

    def libraries(self, projects: frozenset[str]) -> list[str]:
        """The `lib` folders of these projects and of the gems inside them."""
        gems = {parent(path) for path in self._gemspecs if self.of(path) in projects}
        return sorted(join(folder, "lib") for folder in projects | gems)

    def foreign_names(self, projects: frozenset[str]) -> frozenset[str]:
        """The top-level constants of Ruby and of these projects' gems, in their `plain` form."""
        gems: set[str] = set()
        for path in (*self._gemfiles.values(), *self._gemspecs):
            if self.of(path) in projects:
                gems.update(GEM.findall(self._code(path)))
                gems.update(LOCKED_GEM.findall(self._codebase.read(join(parent(path), "Gemfile.lock")) or ""))
        own = {path.rpartition("/")[2].removesuffix(".gemspec") for path in self._gemspecs}
        names = {name for gem in gems - own for name in (gem.partition("-")[0], gem.replace("-", ""))}
        names -= {gem.partition("-")[0] for gem in own}
        foreign = set(map(plain, (*names, *BUILT_IN.split(), *RAILS.split())))
        libraries = {join(parent(path), "lib") for path in self._gemspecs}
        entries = (path.rpartition("/") for path in self._codebase.declarations)
        return frozenset(foreign - {plain(name[:-3]) for folder, _, name in entries if folder in libraries})

    def _code(self, path: str) -> str:
        return COMMENT.sub("", self._codebase.read(path) or "")

    def _links(self) -> Iterator[tuple[str, str]]:
        for project, gemfile in self._gemfiles.items():
            for folder in (located(project, local) for local in LOCAL_PATH.findall(self._code(gemfile))):
                inside = (self.of(path) for path in self._gemspecs if path.startswith(f"{folder}/"))
                yield from ((project, loaded) for loaded in (folder, *inside) if loaded in self._loads)
        for gem in map(parent, self._gemspecs):
            if gem and (host := self.of(gem)) in self._gemfiles:
                yield host, self.of(f"{gem}/")
        for path, declarations in self._codebase.declarations.items():
            for name, kind, *_ in declarations:
                if kind in ("relative", "project"):
                    target = with_suffix(join(parent(path) if kind == "relative" else self.of(path), name))
                    if target in self._codebase.files:
                        yield self.of(path), self.of(target)
