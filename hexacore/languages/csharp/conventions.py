"""How C#'s tests are found, and how MSBuild, its analyzers and its test runners are configured."""

import posixpath
import re

from hexacore.languages.base.conventions import (
    ConfigFile,
    Conventions,
    Direction,
    GateTool,
    KeyTrait,
    ListFolder,
    ReadText,
)
from hexacore.parsers.outlines.settings_formats import Entries, read_xml

_TEST_PACKAGE = r"(?i)Test\.Sdk|runner|TestAdapter|Analyzers"
_MSBUILD = (
    r"\.(nowarn|\w*warnings(not)?aserrors|warninglevel|nullable|analysis(level|mode)\w*|runanalyzers\w*"
    r"|enablenetanalyzers|enforcecodestyleinbuild|codeanalysisruleset|istest\w+|vstest\w+|runsettingsfilepath"
    r"|testingplatform\w+|enabledefault(compile)?items|defaultitemexcludes|compile\.(remove|exclude))$"
    r"|^project\.target\.|\.testpackages$"
)


def _is_test_project(folder: str, list_folder: ListFolder, read_text: ReadText) -> bool:
    from hexacore.languages.csharp.msbuild import holds_only_tests

    names = [name for name in list_folder(folder) if name.endswith(".csproj")]
    return bool(names) and all(holds_only_tests(read_text(posixpath.join(folder, name))) for name in names)


def _read_project(text: str) -> Entries:
    """Read a project's XML. The packages that run tests or checks get a key of their own as well."""
    for key, value in read_xml(text):
        if key[-2:] == ("PackageReference", "Include") and re.search(_TEST_PACKAGE, value):
            yield (*key[:-2], "testPackages"), value
        yield key, value


def _read_solution(text: str) -> Entries:
    for path in re.findall(r'"([^"]+\.\w+proj)"', text):
        yield ("members",), path.replace("\\", "/")
    for guid in re.findall(r"(\{[\w-]+\})\.Debug\|Any CPU\.Build\.0", text):
        yield ("include",), guid


CONVENTIONS = Conventions(
    collected=r"\.cs$",
    test_code=r"[._]tests?\.cs$",
    is_test_project=_is_test_project,
    not_test_data=r"/(appsettings[^/]*\.json|packages[.-]lock\.\w+|launchsettings\.json)$",
    config_files=(
        ConfigFile(r"[^/]+\.(?:[cf]sproj|props|targets)", "msbuild", _MSBUILD),
        ConfigFile(r"[^/]+\.slnx?", "solution", tool="solution.sln"),
        ConfigFile(r"[^/]+\.(?:runsettings|ruleset)", "xml"),
        ConfigFile(r"xunit\.runner\.json|stylecop\.json|testconfig\.json"),
        ConfigFile(r"\.editorconfig|[^/]*\.globalconfig", "ini"),
        ConfigFile(r"(?:directory\.build|msbuild)\.rsp", "options"),
    ),
    dependency_files=r"global\.json|nuget\.config",
    readers={"msbuild": _read_project, "solution": _read_solution},
    setting_keys=(
        ("editorconfig", r"^\.editorconfig\.(?!.*(severity|generatedcode))", Direction.HARMLESS),
        ("editorconfig", r"\.generatedcode[^.]*$", Direction.SWITCHED_ON),
        ("msbuild", r"\.(runanalyzers|istest|enable(net|default))[^.]*$", Direction.SWITCHED_OFF),
        ("msbuild", r"nullable|analysismode", Direction.LOWER_SEVERITY),
        ("msbuild", r"nowarn|notaserrors", Direction.MORE_ENTRIES),
        ("msbuild", r"\.(testpackages|warningsaserrors)$", Direction.FEWER_RULES),
        ("msbuild", r"testpackages", KeyTrait.PRESETS),
        ("msbuild", r"\.warninglevel$", Direction.LOWER_NUMBER),
        ("solution", r"^\.\w+\.sln\.include$", Direction.FEWER_RULES),
        ("vstest", r"testcasefilter", Direction.NEW_VALUE),
    ),
    project_files=r"[^/]+\.\w+proj",
    project_arguments="(proj|sln)$",
    minimum_options="[-/]p:Threshold",
    gate_tools=(
        GateTool(r"dotnet (vs)?test|vstest(\.console)?", "test"),
        GateTool("dotnet format", "lint", needs="--verify-no-changes|--check"),
        GateTool("(dotnet )?csharpier", "lint", needs="check"),
    ),
    task_runners="nuke|dotnet cake",
)
