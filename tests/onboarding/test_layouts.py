"""Where the templates' slices go under a custom layout. test_in_every_stack.py runs them."""

import pytest

from hexacore.models.errors import HexaCoreError
from tests.onboarding.support import created, scaffold, set_layout

NODE, PYTHON = {"package.json": "{}", "tsconfig.json": "{}"}, {"pyproject.toml": ""}
RAILS = {
    "Gemfile": "",
    "config/environment.rb": "",
    "config/application.rb": "class A < Rails::Application; end",
}


@pytest.mark.parametrize(
    ("files", "layout", "entity"),
    [
        (NODE, "src/modules/{slice}/**", "src/modules/gift-cards/domain/entity.ts"),
        (NODE, "src/features/{slice}/**", "src/features/gift-cards/domain/entity.ts"),
        (NODE, "src/{layer}/**", "src/domain/gift-cards/entity.ts"),
        (NODE, ["src/domain/{slice}/**", "src/application/{slice}/**"], "src/domain/gift-cards/entity.ts"),
        (NODE, ["src/{layer}/**", "src/parts/{slice}/**"], "src/parts/gift-cards/domain/entity.ts"),
        (NODE | {"src/api/healthCheck/a.ts": ""}, "src/api/{slice}/**", "src/api/giftCards/domain/entity.ts"),
        (
            NODE | {"app/v1/parts/a/a.ts": ""},
            "**/parts/{slice}/**",
            "app/v1/parts/gift-cards/domain/entity.ts",
        ),
        (NODE | {"src/a.ts": ""}, "**/parts/{slice}/**", "src/parts/gift-cards/domain/entity.ts"),
        (NODE | {"src/m/a/lib/a.ts": ""}, "src/m/{slice}/lib/**", "src/m/gift-cards/lib/domain/entity.ts"),
        (PYTHON, "src/shop/{slice}/{layer}/**", "src/shop/gift_cards/domain/entity.py"),
        (RAILS, "app/domains/{slice}/**", "app/domains/gift_cards/domain/gift_card.rb"),
    ],
)
def test_a_slice_goes_where_the_layout_keeps_them(scratch, files, layout, entity):
    set_layout(scratch.write(files), layout)
    assert entity in created(scaffold(scratch, "gift cards"))
    audit = scratch.call("check_architecture")
    assert audit["violations"] == []
    assert audit["unresolved"] == []


def test_layers_are_spelled_as_the_other_slices_spell_them(scratch):
    set_layout(
        scratch.write(PYTHON | {"shop/__init__.py": "", "shop/users/service/a.py": ""}), "shop/{slice}/**"
    )
    result = scaffold(scratch, "orders")
    assert "shop/orders/service/use_cases.py" in created(result)
    assert "from shop.orders.service.use_cases import" in scratch.read("shop/orders/composition.py")
    assert "`shop.orders.composition`" in result["nextActions"][0]
    assert not [path for path in scratch.tree() if "slices" in path]


def test_layers_can_be_added_one_at_a_time_and_rolled_back(scratch):
    set_layout(scratch.write(PYTHON | {"shop/__init__.py": ""}), "shop/{layer}/{slice}/**")
    before = scratch.tree()
    results = [
        scaffold(scratch, "orders", layer=layer) for layer in ("domain", "infrastructure", "presentation")
    ]
    assert "shop/domain/orders/entity.py" not in [file["path"] for file in results[1]["files"]]
    assert "shop/composition/orders/composition.py" in created(results[2])
    for result in reversed(results):
        scratch.call("rollback_changes", checkpointId=result["checkpointId"])
    assert scratch.tree() == before


def test_a_project_that_the_layout_is_not_about_keeps_the_usual_place(scratch):
    scratch.write({"api/pyproject.toml": "", "web/package.json": "{}", "web/src/modules/a/a.js": ""})
    set_layout(scratch, "web/src/modules/{slice}/**")
    result = scaffold(scratch, "orders", stack="python")
    assert "api/app/slices/orders/domain/entity.py" in created(result)
    assert "will not be audited" in result["nextActions"][-1]


@pytest.mark.parametrize(
    ("files", "layout", "settings", "cause"),
    [
        (PYTHON | {"shop/domain/users.py": ""}, "shop/{layer}/{slice}.py", {}, "names files"),
        (PYTHON, "my-code/{slice}/**", {}, "can't be a module's name"),
        (NODE, "src/{slice}/**", {"layers": {"ui": {}, "model": {}}}, "application layer"),
        (NODE, "src/{slice}/**", {"layers": {"domain": {}, "app": {}}}, "app layer may not use domain"),
        (
            NODE | {"libs/a/package.json": "{}", "libs/a/a.ts": ""},
            "libs/{slice}/**",
            {},
            "project of its own",
        ),
        (RAILS, "app/{layer}/{slice}/**", {}, "Rails loads"),
    ],
)
def test_a_layout_that_the_templates_cannot_fit_points_to_like(scratch, files, layout, settings, cause):
    set_layout(scratch.write(files), layout, **settings)
    before = scratch.tree()
    with pytest.raises(HexaCoreError, match=f"{cause}.*pass `like`"):
        scaffold(scratch, "orders", targetDir=".")
    assert scratch.tree() == before


def test_without_fields_a_slice_has_those_of_its_contract(scratch):
    total = {"name": "total", "type": "integer"}
    operation = {
        "method": "POST",
        "path": "/orders",
        "summary": "Add",
        "request": [total],
        "response": [total],
    }
    scratch.write(PYTHON).call("define_contract", sliceName="orders", operations=[operation])
    entity = "app/slices/orders/domain/entity.py"
    scaffold(scratch, "orders")
    assert "total: int" in scratch.read(entity)
    scaffold(scratch, "orders", fields=[{"name": "note", "type": "string"}], overwrite=True)
    assert "total" not in scratch.read(entity)


@pytest.mark.parametrize("layout", ["app/modules/{slice}/**", "app/{layer}/{slice}.py"])
def test_a_slice_that_was_begun_in_the_usual_place_is_not_made_twice(scratch, layout):
    scaffold(scratch.write(PYTHON), "orders", layer="domain")
    set_layout(scratch, layout)
    result = scaffold(scratch, "orders", layer="application")
    assert {path.rpartition("/")[0] for path in created(result)} == {"app/slices/orders/application"}
