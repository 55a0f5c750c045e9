from tests.audit.support import edges, findings, run_audit, targets


def test_every_import_form_and_no_text(scratch):
    code = """
        package main

        // import "example.com/shop/a"
        import (
            "fmt"
            "example.com/shop/a"
            b "example.com/shop/b"
            _ `example.com/shop/c`
            /* "example.com/shop/a" */
            "example.com/shopping/a"
        )
        import . "example.com/shop/a"

        const text = `
        import "example.com/shop/b"

        func x`
    """
    files = {f"{name}/x.go": f"package {name}" for name in "abc"}
    files |= {"go.mod": b"// the shop\r\nmodule example.com/shop // ours\r\n", "main.go": code}
    assert targets(scratch, "main.go", files) == {(6, "a"), (7, "b"), (8, "c"), (12, "a")}


def test_a_package_may_be_named_like_another_languages_output(scratch):
    files = {"go.mod": "module m", "build/x.go": "package build", "vendor/v/x.go": 'package v\nimport "m"'}
    assert edges(scratch, files | {"main.go": 'package main\nimport "m/build"'}) == {("main.go", "build")}


def test_several_modules(scratch):
    imports = ("x.io/app/inner/p", "other.io/lib/q", "x.io/app/sdk/r", "x.io/app/gone", "x.io/app")
    files = {
        "app/go.mod": "module x.io/app\nrequire x.io/app/sdk v1.0.0\nreplace other.io/lib => ../fork",
        "app/app.go": "package app",
        "app/cmd/main.go": "package main\n" + "".join(f'import "{name}"\n' for name in imports),
        "elsewhere/go.mod": "module x.io/app/inner",
        "elsewhere/p/p.go": "package p",
        "fork/go.mod": "module x.io/fork",
        "fork/q/q.go": "package q",
    }
    assert {to for _, to in edges(scratch, files)} == {"elsewhere/p", "fork/q", "app"}
    assert [missing.name for missing in run_audit(scratch).unresolved] == ["x.io/app/gone"]


def test_a_slices_root_package_is_public_even_without_a_manifest(scratch):
    user = "internal/slices/orders/application/place.go"
    files = {
        user: 'package a\nimport "s/internal/slices/billing"\nimport "s/internal/slices/billing/domain"',
        "internal/slices/billing/service.go": "package billing",
        "internal/slices/billing/domain/invoice.go": "package domain",
    }
    assert findings(scratch, files) == {
        ("CROSS_SLICE_COUPLING", "warning", user, 2, "internal/slices/billing"),
        ("CROSS_SLICE_COUPLING", "error", user, 3, "internal/slices/billing/domain"),
    }
