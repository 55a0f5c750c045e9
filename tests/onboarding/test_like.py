"""Which files `like` copies, and what becomes of them. test_renaming.py has the words."""

import json
import os

import pytest

from hexacore.models.errors import HexaCoreError
from tests.onboarding.support import created, scaffold, set_layout

SHOP = {
    "pyproject.toml": "",
    "shop/__init__.py": "",
    "shop/main.py": "from shop.modules.tags.api import list_tags\n\n# vintage\nROUTES = [list_tags]\n",
    "shop/modules/tags/__init__.py": "",
    "shop/modules/tags/domain/tag.py": "class Tag:\n    pass\n",
    "shop/modules/tags/api.py": """
        from shop.modules.tags.domain.tag import Tag


        def list_tags():
            return [Tag()]
    """,
    "shop/modules/tag_groups/api.py": "def list_tag_groups():\n    return []\n",
    "shop/modules/posts/post_tags.py": "from shop.modules.tags.api import list_tags\n",
    "shop/markup/tag.py": "def render():\n    return '<b>'\n",
    "tests/unit/test_tags.py": """
        from shop.modules.tags.api import list_tags


        def test_one_tag():
            assert len(list_tags()) == 1
    """,
    "tests/fixtures/tags.json": '{"tags": []}',
    "tests/test_tag_groups.py": "from shop.modules.tag_groups.api import list_tag_groups\n",
    "tests/markup/test_tag.py": "from shop.markup.tag import render\n",
    "docs/tags.md": "# Tags\n",
}
COPY = [
    "shop/modules/labels/__init__.py",
    "shop/modules/labels/api.py",
    "shop/modules/labels/domain/label.py",
    "tests/fixtures/labels.json",
    "tests/unit/test_labels.py",
]


@pytest.fixture
def shop(scratch):
    set_layout(scratch.write(SHOP), "shop/modules/{slice}/**")
    return scratch


@pytest.mark.parametrize("has_layout", [True, False])
@pytest.mark.parametrize("like", ["tags", "Tag", "shop/modules/tags/"])
def test_the_slice_and_its_tests_are_copied_and_no_namesake(shop, like, has_layout):
    if not has_layout:
        (shop.root / "hexacore.json").unlink()
    assert created(scaffold(shop, "labels", like=like)) == COPY
    assert shop.read(COPY[1]).startswith("from shop.modules.labels.domain.label import Label\n")


def test_the_places_outside_are_listed_and_left_alone(shop):
    shop.write({".env": "TAG_TOKEN=hunter2hunter2\n", "yarn.lock": "tag@1\n"})
    before = shop.tree()
    result = scaffold(shop, "labels", like="tags")
    places = [(mention["file"], mention["line"]) for mention in result["mentions"]]
    assert places[:3] == [("shop/main.py", 1), ("shop/main.py", 4), ("shop/modules/posts/post_tags.py", 1)]
    assert ("docs/tags.md", 1) in places
    assert "shop/main.py:1,4" in result["nextActions"][0]
    assert "hunter2" not in json.dumps(result)
    assert "yarn.lock" not in json.dumps(result)
    assert before.items() <= shop.tree().items()


def test_a_mention_shows_no_part_of_an_env_value(shop):
    value = "plumbagoquartzwombatlantern"
    shop.write({".env": f"SERVICE_ID={value}\n", "notes.txt": f"tags {'.' * 130} {value}\n"})
    [mention] = [
        mention
        for mention in scaffold(shop, "labels", like="tags")["mentions"]
        if mention["file"] == "notes.txt"
    ]
    assert mention["text"].endswith(" [env:SERVICE_ID]")


def test_of_two_stacks_in_a_folder_the_one_with_the_original_is_chosen(shop):
    assert created(scaffold(shop.write({"package.json": "{}"}), "labels", like="tags")) == COPY


def test_bytes_modes_and_links_are_kept(shop):
    picture = b"\x89PNG\0tag\xff"
    shop.write(
        {
            "shop/modules/tags/tag.png": picture,
            "shop/modules/tags/seed_tags.sh": b"\xef\xbb\xbfecho tags\r\necho caf\xe9 TAG\n",
        }
    )
    (shop.root / "shop/modules/tags/seed_tags.sh").chmod(0o750)
    (shop.root / "shop/modules/tags/icon.png").symlink_to("tag.png")
    scaffold(shop, "labels", like="tags")
    tree = shop.tree()
    assert tree["shop/modules/labels/label.png"][0] == picture
    script = b"\xef\xbb\xbfecho labels\r\necho caf\xe9 LABEL\n"
    assert tree["shop/modules/labels/seed_labels.sh"] == (script, 0o750)
    assert os.readlink(shop.root / "shop/modules/labels/icon.png") == "label.png"


def test_a_dry_run_an_overwrite_and_a_rollback(shop):
    before = shop.tree()
    preview = scaffold(shop, "labels", like="tags", dryRun=True)
    assert shop.tree() == before
    assert preview["checkpointId"] is None
    first = scaffold(shop, "labels", like="tags")
    assert {file["path"]: file["content"] for file in preview["files"]} == {
        name: shop.read(name) for name in COPY
    }
    shop.write({COPY[1]: "mine = 1\n"})
    with pytest.raises(HexaCoreError, match="already exist"):
        scaffold(shop, "labels", like="tags")
    second = scaffold(shop, "labels", like="tags", overwrite=True)
    assert "list_labels" in shop.read(COPY[1])
    shop.call("rollback_changes", checkpointId=second["checkpointId"])
    assert shop.read(COPY[1]) == "mine = 1\n"
    shop.call("rollback_changes", checkpointId=first["checkpointId"], force=True)
    assert shop.tree() == before


def test_one_layer_and_no_tests(shop):
    assert created(scaffold(shop, "labels", like="tags", layer="domain")) == [COPY[2]]
    assert created(scaffold(shop, "notes", like="tags", includeTests=False))[-1].endswith("domain/note.py")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"like": "tagz"}, "did you mean 'tags'"),
        ({"like": "labels"}, "is the slice to be copied"),
        ({"like": "../../etc"}, "must name a slice"),
        ({"like": "tags", "fields": [{"name": "a", "type": "string"}]}, "either `like` or `fields`"),
        ({"like": "tags", "layer": "infrastructure"}, "has no infrastructure layer"),
    ],
)
def test_a_copy_that_makes_no_sense_is_refused(shop, arguments, cause):
    before = shop.tree()
    with pytest.raises(HexaCoreError, match=cause):
        scaffold(shop, "labels", **arguments)
    assert shop.tree() == before


def test_a_slice_that_is_a_file_in_each_layer(scratch):
    scratch.write(
        {
            "package.json": "{}",
            "src/models/index.js": "module.exports.Order = require('./order.model');\n",
            "src/models/order.model.js": "const Order = {};\nmodule.exports = Order;\n",
            "src/models/order-line.model.js": "",
            "src/routes/order.route.js": "const { Order } = require('../models');\n",
            "src/routes/order-line.route.js": "",
            "db/migrations/001-order.js": "",
            "tests/order.test.js": "require('../src/models/order.model');\n",
        }
    )
    result = scaffold(scratch, "gift card", like="order")
    assert created(result) == [
        "src/models/gift-card.model.js",
        "src/routes/gift-card.route.js",
        "tests/gift-card.test.js",
    ]
    assert scratch.read("src/routes/gift-card.route.js") == "const { GiftCard } = require('../models');\n"
    assert scratch.read("tests/gift-card.test.js") == "require('../src/models/gift-card.model');\n"
    assert result["mentions"][0]["file"] == "src/models/index.js"


def test_a_module_of_its_own_is_found_and_copied_whole(scratch):
    scratch.write(
        {
            "common/go.mod": "module example.com/shop/common\n",
            "common/users.go": "package common\n\nfunc UserFrom() {}\n",
            "users/go.mod": "module example.com/shop/users\n\nrequire example.com/shop/common v0.0.0\n",
            "users/store/user.go": "package store\n\ntype User struct{}\n",
            "users/main.go": """
                package main

                import (
                    "example.com/shop/common"
                    "example.com/shop/users/store"
                )

                var user, _ = store.User{}, common.UserFrom
            """,
        }
    )
    result = scaffold(scratch, "gym coaches", like="users")
    assert created(result) == ["gymcoaches/go.mod", "gymcoaches/main.go", "gymcoaches/store/gymcoach.go"]
    assert scratch.read("gymcoaches/go.mod").startswith("module example.com/shop/gymcoaches\n")
    main = scratch.read("gymcoaches/main.go")
    assert '"example.com/shop/gymcoaches/store"' in main
    assert "var gymCoach, _ = store.GymCoach{}, common.UserFrom" in main


@pytest.mark.engine
def test_a_flow_copies_and_resumes_without_copying_twice(shop):
    shop.write({"tests/test_red.py": "def test_red():\n    assert False\n"})
    arguments = {"description": "Labels", "slices": [{"name": "labels", "like": "tags"}], "autoFix": False}
    first = shop.cli("call", "orchestrate_task", json.dumps(arguments)).json
    assert first["success"] is False
    assert created(first) == COPY
    (shop.root / "tests/test_red.py").unlink()
    shop.replace(COPY[1], "[Label()]", "[Label()]  # mine")
    assert shop.cli("resume", first["planId"]).json["success"]
    assert "# mine" in shop.read(COPY[1])


def test_a_layer_may_keep_the_slice_one_folder_down(scratch):
    adapter = "from shop.domain.tags.tag import Tag\n"
    scratch.write(
        {"pyproject.toml": "", "shop/domain/tags/tag.py": "", "shop/infrastructure/sql/tags/a.py": adapter}
    )
    set_layout(scratch, "shop/{layer}/{slice}/**")
    assert created(scaffold(scratch, "notes", like="tags")) == [
        "shop/domain/notes/note.py",
        "shop/infrastructure/sql/notes/a.py",
    ]


def test_a_controller_outside_the_slice_comes_with_its_test(scratch):
    scratch.write(
        {
            "mix.exs": "",
            "lib/shop/tags/tag.ex": "defmodule Shop.Tags.Tag do\nend",
            "lib/shop_web/tag_controller.ex": "defmodule Web.TagController do\n %Shop.Tags.Tag{}\nend",
            "test/shop_web/tag_controller_test.exs": "defmodule Web.TagControllerTest do\n @tag :slow\nend",
        }
    )
    *_, controller, test = created(scaffold(scratch, "notes", like="tags"))
    assert controller == "lib/shop_web/note_controller.ex"
    assert scratch.read(test) == "defmodule Web.NoteControllerTest do\n @tag :slow\nend"
