"""A twelfth stack, Java with Maven, from the files in docs/examples/java and no Python code."""

import io
import json
import shutil

import pytest

from hexacore.parsers.reports import junit
from hexacore.parsers.reports.base import RunnerOutput
from tests.support.contract import SLICES
from tests.support.toolchains import TOOLCHAINS, require, require_program
from tests.support.workspace import REPOSITORY, Scratch

EXAMPLE = REPOSITORY / "docs" / "examples" / "java"
PACKAGE = "com/example/myshop/features/orderitems"
ENTITY = f"src/main/java/{PACKAGE}/domain/OrderItem.java"
TEST = f"src/test/java/{PACKAGE}/ServiceTest.java"


def with_example(root):
    shutil.copytree(EXAMPLE, root / ".hexagen")
    return Scratch(root)


@pytest.fixture(scope="module")
def orchestrated(tmp_path_factory):
    require_program("mvn")
    require((TOOLCHAINS / "maven" / "fetched-for").exists(), "The example's Maven repository")
    scratch = with_example(tmp_path_factory.mktemp("java").resolve() / "my shop")
    scratch.write({".mvn/maven.config": f"-Dmaven.repo.local={TOOLCHAINS}/maven/repository\n"})
    arguments = {"description": "Orders", "targetStack": "java", "slices": SLICES}
    return scratch, scratch.cli("call", "orchestrate_task", json.dumps(arguments))


@pytest.fixture
def project(orchestrated):
    scratch = orchestrated[0]
    before = {name: scratch.read(name).encode() for name in (ENTITY, TEST, ".mvn/maven.config")}
    yield scratch
    scratch.write(before)


def qa(scratch, check="test"):
    """No stack is named, so the project has to be detected."""
    [result] = scratch.call("run_quality_assurance", checks=[check])["results"]
    assert result["stack"] == "java"
    return result, [(failure["file"], failure["line"]) for failure in result["failures"]]


@pytest.mark.engine
@pytest.mark.toolchain
def test_two_slices_are_green(orchestrated):
    output = orchestrated[1]
    assert output.code == 0, output.stdout
    assert output.json["success"] is True, output.stdout
    [check] = output.json["qa"]
    assert check["status"] == "passed"
    assert check["passedTests"] == 8
    assert check["totalTests"] == 8


@pytest.mark.toolchain
def test_a_broken_line_is_found_though_two_files_have_its_name(project):
    assert len(list(project.root.glob("src/**/ServiceTest.java"))) == 2
    line = project.replace(TEST, "assertEquals(3L,", "assertEquals(4L,")
    check, places = qa(project)
    assert check["status"] == "failed"
    assert check["passedTests"] == 7
    assert places == [(TEST, line)]
    assert check["failures"][0]["testName"].endswith("orderitems.ServiceTest.getsWhatWasCreated")
    assert check["failures"][0]["errorMessage"] == "expected: <4> but was: <3>"


@pytest.mark.toolchain
@pytest.mark.parametrize("name", ["test", "build"])
def test_a_compile_error_has_its_place_and_no_stale_report_is_read(project, name):
    line = project.replace(ENTITY, 'require("id", id);', 'require("id", absent);')
    check, places = qa(project, name)
    assert check["status"] == "failed"
    assert check["totalTests"] == 0
    assert places == [(ENTITY, line)]
    assert len(list(project.root.glob("target/surefire-reports/TEST-*.xml"))) == 2


@pytest.mark.toolchain
def test_a_run_without_tests_is_not_green_beside_stale_reports(project):
    project.replace(".mvn/maven.config", "\n", "\n-DskipTests\n")
    check, _ = qa(project)
    assert check["status"] == "skipped"
    assert check["totalTests"] == 0
    assert len(list(project.root.glob("target/surefire-reports/TEST-*.xml"))) == 2


@pytest.mark.toolchain
def test_absent_dependencies_are_not_fetched(project, tmp_path):
    project.write({".mvn/maven.config": f"-Dmaven.repo.local={tmp_path}\n"})
    check, _ = qa(project)
    assert check["status"] == "skipped"
    assert "run `mvn test` once" in check["skipReason"]


def test_slices_go_into_the_hosts_package(scratch):
    main = {"src/main/java/org/acme/ShopApplication.java": "package org.acme;\n", "pom.xml": "<project/>"}
    files = with_example(scratch.root).write(main).call("execute_scaffolding", sliceName="orders")["files"]
    assert "src/main/java/org/acme/features/orders/domain/Order.java" in [file["path"] for file in files]


def test_the_manual_shows_the_example_as_it_is():
    assert (EXAMPLE / "stacks.yaml").read_text() in (REPOSITORY / "docs" / "templates.md").read_text()


@pytest.mark.parametrize(
    ("frame", "file"),
    [
        ("com.shop.b.Order.total(Order.java:7)", "src/com/shop/b/Order.java"),
        ("app//com.shop.a.Order$Line.lambda$sum$0(Order.java:7)", "src/com/shop/a/Order.java"),
        ("shop@1.0/com.shop.a.Helper.<init>(Order.java:7)", "src/com/shop/a/Order.java"),
        ("com.shop.cart.CartTest.adds an item(CartTest.kt:7)", "src/cart/CartTest.kt"),
    ],
)
def test_jvm_frames_resolve_by_package(frame, file):
    own = [
        "src/com/shop/a/Order.java",
        "src/com/shop/b/Order.java",
        "src/cart/CartTest.kt",
        "src/my/Assert.java",
    ]

    def locate(path):
        matches = [name for name in own if name.endswith(f"/{path}")]
        return matches[0] if len(matches) == 1 else None

    trace = f"Boom in Assert.java:1\n\tat org.junit.Assert.fail(Assert.java:89)\n\tat {frame}\n".replace(
        "<", "&lt;"
    )
    xml = f'<testsuite><testcase classname="T" name="t"><failure>{trace}</failure></testcase></testsuite>'
    [failure] = junit.parse(
        RunnerOutput(1, [io.BytesIO(xml.encode())], lambda: iter([]), locate, "/p")
    ).failures
    assert (failure.file, failure.line) == (file, 7)
