"""What `like` makes of each spelling of the name."""

import pytest

from tests.onboarding.support import created, scaffold

HOSTS = {
    "py": ({"pyproject.toml": ""}, "app/slices/{}/code.py"),
    "ts": ({"package.json": "{}"}, "src/features/{}/code.ts"),
    "go": ({"go.mod": "module example.com/shop\n"}, "internal/slices/{}/code.go"),
    "cs": ({"Shop.csproj": '<Project Sdk="Microsoft.NET.Sdk" />'}, "Features/{}/Code.cs"),
}


def copy(scratch, kind, like, name, text):
    host, path = HOSTS[kind]
    scratch.write({**host, path.format(like): text})
    (file,) = created(scaffold(scratch, name, like=like))
    return scratch.read(file)


@pytest.mark.parametrize(
    ("kind", "like", "name", "before", "after"),
    [
        (
            "py",
            "tags",
            "labels",
            "tag Tags TAG_ID tagId getTag HTMLTag",
            "label Labels LABEL_ID labelId getLabel HTMLLabel",
        ),
        (
            "py",
            "tags",
            "categories",
            "tags tag TAGS tagSet _tag tag2",
            "categories category CATEGORIES categorySet _category category2",
        ),
        ("py", "people", "children", "Person people PEOPLE person_id", "Child children CHILDREN child_id"),
        ("py", "categories", "tags", "Category categories", "Tag tags"),
        ("py", "caches", "queues", "Cache caches", "Queue queues"),
        (
            "py",
            "tags",
            "order items",
            "tag, Tag, TAG_ID, tag_id, '/tags/1', 'tag-list'",
            "order_item, OrderItem, ORDER_ITEM_ID, order_item_id, '/order-items/1', 'order-item-list'",
        ),
        (
            "ts",
            "tags",
            "order items",
            "const tag = tagId; get(`${base}/tags/:tag`)",
            "const orderItem = orderItemId; get(`${base}/order-items/:orderItem`)",
        ),
        (
            "ts",
            "order-items",
            "gift cards",
            "'order-items' OrderItem ORDER_ITEM orderItems 'Order item' order",
            "'gift-cards' GiftCard GIFT_CARD giftCards 'Gift card' order",
        ),
        ("ts", "order-items", "tags", "OrderItems order_item_id", "Tags tag_id"),
        (
            "go",
            "tags",
            "order items",
            "package tags\nvar tag Tag",
            "package orderitems\nvar orderItem OrderItem",
        ),
        (
            "go",
            "hours",
            "slots",
            "type Hour int\nvar _ = now.UTC().Hour()",
            "type Slot int\nvar _ = now.UTC().Hour()",
        ),
        ("py", "tags", "gift cards", "# Lists tags.\nlist(tags)", "# Lists gift cards.\nlist(gift_cards)"),
        (
            "py",
            "tags",
            "category",
            "Tag Tags TAGS slices.tags",
            "Category Categories CATEGORIES slices.category",
        ),
        ("cs", "Tags", "category", "namespace Shop.Tags; TAGS", "namespace Shop.Category; CATEGORIES"),
        ("py", "tags", "news", "for tag in tags: TagStore", "for news_item in news: NewsStore"),
        ("py", "tags", "classes", "tag = Tag(tags)", "class_item = Class(classes)"),
        ("py", "tags", "labels", "print('a\\ntag')", "print('a\\nlabel')"),
    ],
)
def test_every_case_form_and_number_is_renamed(scratch, kind, like, name, before, after):
    assert copy(scratch, kind, like, name, before) == after


@pytest.mark.parametrize(
    ("kind", "like", "text"),
    [
        ("py", "tags", "stage vintage STAGE Stage tagged Tagline TAGGED hashtag ETag étag"),
        ("py", "tags", "from bs4 import Tag\nisinstance(node, Tag)\n"),
        ("py", "tags", "import tag\nimport markup\ntag.parse(markup.Tag)\n"),
        ("py", "tags", "router = APIRouter(prefix='/a', tags=['a'])\n"),
        ("py", "orders", "query.order_by('id'); 'ORDER BY id'\n"),
        ("py", "items", "mapping.items()\n"),
        ("ts", "tags", "import { Tag } from 'antd';\nimport gql from 'graphql-tag';\nrender(Tag);\n"),
        ("ts", "posts", "router.post('/a', { method: 'POST' });\n"),
        ("ts", "users", "import userEvent from '@testing-library/user-event';\nuserEvent.click(req.user);\n"),
        ("go", "users", 'package a\nimport "os/user"\nvar _, _ = user.Current()\n'),
        ("go", "tags", 'package a\nimport "reflect"\nvar _ reflect.StructTag\n'),
        (
            "cs",
            "Tasks",
            "using System.Threading.Tasks;\nclass A { async Task B() => await Task.Delay(1); }\n",
        ),
    ],
)
def test_other_words_and_libraries_names_are_left(scratch, kind, like, text):
    assert copy(scratch, kind, like, "labels", text) == text


def test_names_from_the_rest_of_the_project_are_left_and_reported(scratch):
    scratch.write(
        {
            "pyproject.toml": "",
            "tag_shop/markup.py": "MAX_TAG = 3\ndef html_tag(): ...\n",
            "tag_shop/slices/tags/view.py": """
                from tag_shop import markup
                from tag_shop.markup import html_tag
                from tag_shop.slices.tags.tag import Tag
                tag = Tag(html_tag(), markup.MAX_TAG, "tag_shop.slices.tags.tag")
            """,
            "tag_shop/slices/tags/tag.py": "class Tag: ...\n",
        }
    )
    result = scaffold(scratch, "labels", like="tags")
    assert scratch.read("tag_shop/slices/labels/view.py").splitlines() == [
        "from tag_shop import markup",
        "from tag_shop.markup import html_tag",
        "from tag_shop.slices.labels.label import Label",
        'label = Label(html_tag(), markup.MAX_TAG, "tag_shop.slices.labels.label")',
    ]
    assert "kept: html_tag, MAX_TAG." in " ".join(result["nextActions"])


def test_files_are_named_as_their_neighbours_are_and_imports_follow(scratch):
    scratch.write(
        {
            "package.json": "{}",
            "src/api/healthCheck/healthCheckRouter.ts": "",
            "src/api/user/user.ts": "export const user = 1;\n",
            "src/api/user/userRouter.ts": "import { user } from './user';\nget('/users');\n",
        }
    )
    result = scaffold(scratch, "gift cards", like="user")
    assert created(result) == ["src/api/giftCard/giftCard.ts", "src/api/giftCard/giftCardRouter.ts"]
    assert scratch.read(created(result)[1]) == "import { giftCard } from './giftCard';\nget('/gift-cards');\n"


def test_a_shared_fixture_keeps_its_name_and_an_aliased_module_does_not(scratch):
    scratch.write(
        {
            "pyproject.toml": "",
            "app/slices/tags/model.py": "class Tag: ...\n",
            "tests/conftest.py": "def tag_store(): ...\n",
            "tests/test_tags.py": "from app.slices.tags import model as m\ndef test(tag_store): m.Tag()\n",
        }
    )
    scaffold(scratch, "notes", like="tags")
    assert scratch.read("tests/test_notes.py").endswith("def test(tag_store): m.Note()\n")


def test_an_import_of_a_library_is_kept_though_it_has_the_word_relative(scratch):
    text = "from vendor.tags import make_relative\nfrom .tag import Tag\n"
    copied = copy(scratch, "py", "tags", "labels", text)
    assert copied == "from vendor.tags import make_relative\nfrom .label import Label\n"
