import json
import re
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.stacks.test_laravel import PSR4, assert_green, dump_autoload
from tests.support.contract import FIELDS
from tests.support.toolchains import require
from tests.support.workspace import eventually

ILLUMINATE = Path("/usr/share/php/Illuminate/autoload.php")
LARAVEL = {"require": {"laravel/framework": "^12.0"}, "autoload": PSR4}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return [\r\n    A::class\r\n];", "return [\r\n    {class}::class,\r\n    A::class\r\n];"),
        (
            "use Z\\ZProvider;\nreturn [\n    ZProvider::class,\n];",
            "use {class};\nuse Z\\ZProvider;\nreturn [\n    OrdersServiceProvider::class,\n"
            "    ZProvider::class,\n];",
        ),
        ("return [A::class];", "return [A::class];"),
    ],
)
def test_registers_the_provider_as_laravel_11_does(scratch, before, after):
    scratch.write({"composer.json": json.dumps(LARAVEL), "bootstrap/providers.php": before.encode()})
    provider = "App\\Features\\Orders\\OrdersServiceProvider"
    for _ in range(2):
        result = scratch.call("execute_scaffolding", sliceName="orders", overwrite=True)
        assert scratch.read("bootstrap/providers.php") == after.replace("{class}", provider)
        assert any(provider in action for action in result["nextActions"]) == (before == after)


def make_laravel_application(scratch):
    require(ILLUMINATE.exists(), "Laravel")
    composer = {
        "require": {"laravel/framework": "^8.0"},
        "autoload": PSR4 | {"files": [str(ILLUMINATE)]},
        "autoload-dev": {"psr-4": {"Tests\\": "tests/"}, "files": ["/usr/share/php/Mockery/autoload.php"]},
    }
    files = {
        "bootstrap/app.php": r"""
            $app = new Illuminate\Foundation\Application(dirname(__DIR__));
            $app->singleton('Illuminate\Contracts\Http\Kernel', App\Http\Kernel::class);
            $app->singleton('Illuminate\Contracts\Console\Kernel', 'Illuminate\Foundation\Console\Kernel');
            $app->singleton(
                'Illuminate\Contracts\Debug\ExceptionHandler', 'Illuminate\Foundation\Exceptions\Handler');
            return $app;""",
        "app/Http/Kernel.php": r"""
            namespace App\Http;
            class Kernel extends \Illuminate\Foundation\Http\Kernel {
                protected $middlewareGroups = [
                    'api' => [\Illuminate\Routing\Middleware\SubstituteBindings::class],
                ];
            }""",
        "app/Providers/Routes.php": r"""
            namespace App\Providers;
            class Routes extends \Illuminate\Support\ServiceProvider {
                function boot() { require base_path('routes/web.php'); }
            }""",
        "routes/web.php": r"""
            use Illuminate\Support\Facades\Route;
            Route::get('/pages/{page}', fn () => 'own page');""",
        "config/app.php": r"""
            return ['providers' => [
                Illuminate\Filesystem\FilesystemServiceProvider::class,
                App\Providers\Routes::class,
            ]];""",
        "public/index.php": r"""
            require __DIR__.'/../vendor/autoload.php';
            $kernel = (require __DIR__.'/../bootstrap/app.php')->make('Illuminate\Contracts\Http\Kernel');
            $kernel->handle(Illuminate\Http\Request::capture())->send();""",
        "tests/TestCase.php": r"""
            namespace Tests;
            abstract class TestCase extends \Illuminate\Foundation\Testing\TestCase {
                function createApplication() {
                    $app = require __DIR__.'/../bootstrap/app.php';
                    $app->make('Illuminate\Contracts\Console\Kernel')->bootstrap();
                    return $app;
                }
            }""",
    }
    scratch.write({name: f"<?php{text}\n" for name, text in files.items()})
    suites = "".join(
        f'<testsuite name="{name}"><directory>./tests/{name}</directory></testsuite>'
        for name in ("Unit", "Feature")
    )
    settings = f'<phpunit bootstrap="vendor/autoload.php"><testsuites>{suites}</testsuites></phpunit>'
    scratch.write(
        {"composer.json": json.dumps(composer), "phpunit.xml": settings, "bootstrap/cache/.keep": ""}
    )
    dump_autoload(scratch)


@pytest.mark.toolchain
def test_laravel_serves_the_slice(scratch, tmp_path):
    make_laravel_application(scratch)
    scratch.call("execute_scaffolding", sliceName="Order Items", fields=FIELDS)
    assert "already uses /pages" in str(scratch.call("execute_scaffolding", sliceName="pages")["nextActions"])
    assert (scratch.root / "tests/Feature/OrderItems/OrderItemHttpTest.php").exists()
    scratch.write({"bootstrap/cache/config.php": "<?php exit('the settings of the real database');"})
    assert assert_green(scratch, ["test"])["passedTests"] == 19
    (scratch.root / "bootstrap/cache/config.php").unlink()

    body = {"title": "Té", "quantity": 3, "unit_price": 2, "gift_wrapped": False}
    body["due_at"] = "2030-01-02T03:04:05.250000-03:00"
    refused = [("title", " "), ("title", None), ("quantity", "3"), ("quantity", 1.5), ("gift_wrapped", 0)]
    refused += [("due_at", text) for text in ("2030-02-30T00:00:00Z", "2030-01-02T03:04:05", "tomorrow")]
    log = tmp_path / "server.log"
    command = ["php", "-S", "127.0.0.1:0", "-t", "public"]
    with log.open("w") as output, subprocess.Popen(command, cwd=scratch.root, stderr=output) as server:
        try:
            url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                created = client.post("/order-items", json=body)
                assert created.status_code == 201
                assert created.json().items() >= (body | {"maybe_string": None}).items()
                for field, value in refused:
                    response = client.post("/order-items", json=body | {field: value})
                    assert response.status_code == 400
                    assert response.json()["error"].split()[0] == field
                assert client.post("/order-items", content="{").status_code == 400
                assert client.get("/order-items/missing").status_code == 404
                assert client.get("/order-items").json() == []
                assert client.get("/pages/1").text == "own page"
        finally:
            server.terminate()
