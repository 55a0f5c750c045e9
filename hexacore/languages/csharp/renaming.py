"""What changes in C# code when a slice is moved or cloned."""

from functools import cached_property

from hexacore.languages.base.codebase import join
from hexacore.languages.base.renaming import C_FAMILY_KEYWORDS, Mover, Renaming, module_names


class CSharpMover(Mover):
    pascal_case_folders = True
    import_line = r"^using [\w.]+;\r?\n"

    @cached_property
    def modules(self) -> dict[str, str]:
        found, name, modules = self.variables["found"], self.variables["name"], {}
        tests = join(self.variables["tests"])
        projects = [("app", name, self.placement.folders)]
        if self.variables["tests_dir"]:
            projects.append(("tests", f"{name}.Tests", {tests: self.placement.move(tests)}))
        for kind, new_name, folders in projects:
            namespace = found[kind]["namespace"] if found else new_name
            root, what = self.variables[f"{kind}_dir"], "the project that would get the slice"
            for pair in folders.items():
                old, new = ([namespace, *module_names(folder, root, what)] for folder in pair)
                modules[".".join(filter(None, old))] = ".".join(filter(None, new))
        return modules


RENAMING = Renaming(
    mover=CSharpMover,
    joiner=None,
    folder_joiner="-",
    imports=r"^\ufeff?[ \t]*(?:global )?using (?:static |\w+ = )?[\w.]+;",
    idioms=(r"\b(?:Value)?Task(?=<|\.(?:From|When|Run|Delay|Completed))|(?<=async )Task\b",),
    builtins=("Task", "CancellationToken", "HttpPost", "HttpClient", "Tags", "IActionResult"),
    keywords=(*C_FAMILY_KEYWORDS, "event", "lock", "operator", "object"),
    declarators=("class", "enum", "interface", "namespace", "record", "static", "struct"),
    project_suffixes=(".csproj",),
)
