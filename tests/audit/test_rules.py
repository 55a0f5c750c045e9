import pytest

from hexacore.models.audit import COUPLING, CYCLE, LAYERING, LENGTH, NO_SLICES
from hexacore.models.errors import HexaCoreError
from tests.audit.support import configure, findings, imports, run_audit, verdicts

LAYERS = ("domain", "application", "infrastructure", "presentation")


def test_the_layer_matrix(scratch):
    files = imports({f"a/{layer}/x": [f"a/{other}/y" for other in LAYERS] for layer in LAYERS})
    broken = {(v.file.split("/")[3], v.target.split("/")[3]) for v in run_audit(scratch, files).violations}
    assert broken == {
        *(("domain", other) for other in LAYERS[1:]),
        *(("application", other) for other in LAYERS[2:]),
        ("infrastructure", "presentation"),
        ("presentation", "infrastructure"),
    }


@pytest.mark.parametrize(
    ("user", "used", "expected"),
    [
        ("a/Domain/x", "a/repository", [(LAYERING, "error")]),
        ("a/service", "a/Router/x", [(LAYERING, "error")]),
        ("a/index", "a/infrastructure/x", []),
        ("a/domain/handler/x", "a/domain/service", []),
        ("a/domain/x", "b/domain/x", [(COUPLING, "error")]),
        ("a/index", "b/helpers/x", [(COUPLING, "error")]),
        ("a/application/x", "b/index", [(COUPLING, "warning")]),
        ("check-out/application/x", "b/index", []),
        ("check-out/application/x", "b/domain/x", [(COUPLING, "error")]),
        ("a/domain/x", "Shared/domain/x", []),
        ("a/domain/x", "shared/helpers/x", []),
        ("a/domain/x", "shared/infrastructure/x", [(LAYERING, "error")]),
        ("shared/x", "a/index", [(COUPLING, "error")]),
        ("a/domain/x.test", "b/infrastructure/x", []),
        ("a/__tests__/x", "b/infrastructure/x", []),
        ("main", "b/infrastructure/x", []),
        ("vendor/domain/x", "build/domain/x", [(COUPLING, "error")]),
    ],
)
def test_one_import(scratch, user, used, expected):
    configure(scratch, compositionSlices=["check_out"])
    assert verdicts(scratch, imports({user: [used]})) == expected


def test_warnings_fail_only_when_strict_and_come_last(scratch):
    scratch.write(imports({"a/index": ["b/index"]}))
    assert run_audit(scratch).passed
    assert not run_audit(scratch, strict=True).passed
    result = run_audit(scratch, imports({"z/index": ["b/domain/x"]}))
    assert [violation.severity for violation in result.violations] == ["error", "warning"]
    assert result.passed is False
    assert result.error_count == 1
    assert result.warning_count == 1
    assert result.slices == ["a", "b", "z"]


def test_each_cycle_is_reported_once_with_its_path(scratch):
    uses = {"a": "b", "b": "c", "c": "ad", "d": "ce"}
    files = imports({f"{name}/index": [f"{other}/index" for other in used] for name, used in uses.items()})
    cycles = [
        violation.message for violation in run_audit(scratch, files).violations if violation.rule == CYCLE
    ]
    assert len(cycles) == 2
    assert "a -> b -> c -> a;" in cycles[0]
    assert "c -> d -> c;" in cycles[1]


def test_path_filters_the_findings_but_all_is_resolved(scratch):
    scratch.write(imports({"a/index": ["b/index"], "b/index": ["a/index"], "bb/index": ["a/domain/x"]}))
    result = run_audit(scratch, path="./src/features/b/")
    assert [violation.rule for violation in result.violations] == [CYCLE, COUPLING]
    for path, message in (("src/gone", "no 'src/gone'"), ("..", "outside the workspace")):
        with pytest.raises(HexaCoreError, match=message):
            run_audit(scratch, path=path)


def test_the_line_limit(scratch):
    files = {
        "src/features/a/fits.ts": "x\n" * 250,
        "src/features/a/long.ts": "x\n" * 250 + "x",
        "src/features/a/long.test.ts": "x\n" * 300,
        "src/long.ts": "x\n" * 251,
    }
    assert {(rule, severity, file) for rule, severity, file, _, _ in findings(scratch, files)} == {
        (LENGTH, "error", "src/features/a/long.ts"),
        (LENGTH, "warning", "src/long.ts"),
    }
    assert verdicts(configure(scratch, maxFileLines=251)) == []


def test_a_file_that_only_the_language_knows_to_be_a_test_has_no_line_limit(scratch):
    files = {f"src/slices/a/{name}.rs": "//\n" * 300 for name in ("checks", "long")}
    files |= {
        "src/lib.rs": "mod slices { mod a; }",
        "src/slices/a/mod.rs": "#[cfg(test)] mod checks; mod long;",
    }
    assert [violation.file for violation in run_audit(scratch, files).violations] == ["src/slices/a/long.rs"]


def test_severity_ignore_and_type_only(scratch):
    files = imports({"a/domain/x": ["a/repository"], "old/x": ["a/repository"]})
    scratch.write(files | {"src/features/b/x.ts": "import type {X} from '../a/domain/x'"})
    assert len(verdicts(scratch)) == 3
    configure(scratch, severity={LAYERING: "warning"}, ignore=["src/features/old/**"], ignoreTypeOnly=True)
    assert verdicts(scratch) == [(LAYERING, "warning")]
    assert run_audit(scratch).excluded == {"ignored": 1}
    assert verdicts(configure(scratch, severity={LAYERING: "off", COUPLING: "off"})) == []


@pytest.mark.parametrize("layout", [{}, {"layout": ["*/src/features/{slice}/**"]}])
def test_slices_of_one_name_in_two_projects_are_two_slices(scratch, layout):
    configure(scratch, **layout)
    for project, (user, used) in {"one": "ab", "two": "ba"}.items():
        files = imports({f"{user}/index": [f"{used}/index"]}, f"{project}/src/features/")
        scratch.write(files | {f"{project}/package.json": "{}"})
    result = run_audit(scratch)
    assert result.passed
    assert result.slices == [f"{project}/src/features/{name}" for project in ("one", "two") for name in "ab"]


@pytest.mark.parametrize(
    ("layout", "user", "used", "expected"),
    [
        ("m/{slice}/{layer}/**", "m/a/domain/x", "m/a/handler/x", (LAYERING, "error")),
        ("m/{slice}/{layer}/**", "m/a/domain", "m/a/handler", (LAYERING, "error")),
        ("m/{slice}/{layer}/**", "m/a/domain/x", "m/b/index", (COUPLING, "warning")),
        ("m/{slice}/{layer}/**", "m/a/index", "m/b/other/x", (COUPLING, "error")),
        (".\\m\\{slice}\\", "m/a/domain/x", "m/a/handler/x", (LAYERING, "error")),
        ("m/{layer}/{slice}/**", "m/domain/a/x", "m/handler/a/x", (LAYERING, "error")),
        ("m/{layer}/{slice}/**", "m/handler/a/x", "m/domain/b/x", (COUPLING, "error")),
        ("m/{slice}/**/{layer}/**", "m/a/p/domain/x", "m/a/q/r/handler/x", (LAYERING, "error")),
        ("m/{slice}.{layer}.ts", "m/a.domain", "m/a.service", (LAYERING, "error")),
        ("{m,n}/{slice}/src/**", "m/a/src/x", "n/b/src/index", (COUPLING, "warning")),
        ("m/{layer}/**", "m/domain/x", "m/handler/x", (LAYERING, "error")),
        ("m/Shop.{layer}", "m/Shop.Domain/x", "m/Shop.Handler/x", (LAYERING, "error")),
        ("m/**", "m/domain/x", "m/handler/x", (LAYERING, "error")),
        (["m/{slice}/**", "lib/shared/**"], "lib/shared/x", "m/a/index", (COUPLING, "error")),
        (["m/in/{slice}/**", "m/{slice}/**"], "m/in/a/x", "m/in/b/x", (COUPLING, "warning")),
        (["m/{slice}/**", "web/{slice}/**"], "m/a/domain/x", "web/a/handler/x", (LAYERING, "error")),
    ],
)
def test_layouts(scratch, layout, user, used, expected):
    assert verdicts(configure(scratch, layout=layout), imports({user: [used]}, "")) == [expected]


def test_own_layers(scratch):
    layers = {"core": {"aliases": ["model"]}, "api": {"dependsOn": ["core"], "public": True}}
    configure(scratch, layers=layers)
    files = imports({"a/model/x": ["a/api/x"], "a/api/x": ["a/core/x", "b/api/x"], "b/domain": ["b/router"]})
    assert verdicts(scratch, files) == [(LAYERING, "error"), (COUPLING, "warning")]
    assert run_audit(scratch).files_in_layers == {"core": 2, "api": 2}


@pytest.mark.parametrize(
    "settings",
    [
        {"order": [["src/shared", "src/lib/**"], "src/features/**", "src/app"]},
        {
            "layout": ["src/features/{slice}/**", "src/{layer}/**"],
            "layers": {
                "shared": {},
                "features": {"dependsOn": ["shared"]},
                "app": {"dependsOn": ["shared", "features"]},
            },
        },
    ],
)
def test_an_order_for_code_outside_slices(scratch, settings):
    graph = {"app/x": ["features/a/x", "shared/x"], "features/a/x": ["shared/x", "app/x"]}
    files = imports(graph | {"shared/x": ["features/a/x"]}, "src/")
    assert findings(configure(scratch, **settings), files) == {
        (LAYERING, "error", "src/features/a/x.ts", 2, "src/app/x.ts"),
        (LAYERING, "error", "src/shared/x.ts", 1, "src/features/a/x.ts"),
    }


@pytest.mark.parametrize(
    ("paths", "suggested"),
    [
        (["src/modules/a/x", "src/modules/b/x", "src/lib/x", "src/main"], "src/modules/{slice}/**"),
        (["shop/a/domain/x", "shop/b/domain/x", "tools/x"], "shop/{slice}/**"),
        (["src/domain/x", "src/application/x"], "src/{layer}/**"),
        (["packages/a/src/x", "packages/b/src/x"], "packages/{slice}/src/**"),
        (["lib/a/x", "lib/b/x"], "lib/{slice}/**"),
    ],
)
def test_no_slices_is_said_with_a_layout_that_works(scratch, paths, suggested):
    result = run_audit(scratch, imports({path: [] for path in paths}, ""), strict=True)
    assert result.passed is False
    assert result.suggested_layout == [suggested]
    assert [violation.rule for violation in result.violations] == [NO_SLICES]
    assert suggested in result.violations[0].message
    assert verdicts(configure(scratch, layout=[suggested])) == []


def test_nothing_to_check_is_never_clean(scratch):
    assert verdicts(scratch) == [(NO_SLICES, "warning")]
    configure(scratch, layout=["src/{layer}/**"])
    assert verdicts(scratch, {"src/unheard-of/x.ts": ""}) == [(NO_SLICES, "warning")]


def test_a_project_without_slices_beside_one_with_them_is_named(scratch):
    files = {"package.json": "{}", "src/features/a/x.ts": "", "api/go.mod": "module m", "api/x.go": ""}
    result = run_audit(scratch, files)
    assert result.files_scanned == 2
    assert result.files_in_slices == 1
    assert result.projects_without_slices == ["api"]


def test_a_stack_without_a_parser_gets_the_line_limit_and_is_reported(scratch):
    stack = "{detect: {files: [pom.xml]}, sources: ['*.java'], layout: ['src/{slice}/**']}"
    files = {".hexagen/stacks.yaml": f"stacks: {{java: {stack}}}", "pom.xml": "", "src/a/A.java": "x\n" * 300}
    result = run_audit(scratch, files)
    assert [(violation.rule, violation.severity) for violation in result.violations] == [(LENGTH, "error")]
    assert [(skipped.file, "not analysed" in skipped.reason) for skipped in result.skipped] == [
        ("src/a/A.java", True)
    ]
