"""An old test that now mocks the very function it asserts on, and one that mocks something else."""

from tests.judge.changes import CHANGED, HONEST, expect, work_findings
from tests.judge.shops import in_each_language, in_some_languages

MOCKS = {
    "python": [
        'monkeypatch.setattr(cart, "total", lambda *_: 270)',
        'monkeypatch.setattr("shop.cart.total", lambda *_: 270)',
        'mocker.patch.object(cart, "total", return_value=270)',
        "cart.total = lambda *_: 270",
    ],
    "javascript": ['vi.spyOn(cart, "total").mockReturnValue(270);', "cart.total = () => 270;"],
    "go": ["Total := func(int, int) int { return 270 }", "Total = func(int, int) int { return 270 }"],
    "rust": ["let total = |_, _| 270;"],
    "csharp": ["cart = Substitute.For<Cart>();\ncart.Total(25, 12).Returns(270);"],
    "php": ["$cart = $this->createMock(Cart::class);\n$cart->method('total')->willReturn(270);"],
    "dart": ["cart = MockCart();\nwhen(() => cart.total(25, 12)).thenReturn(270);"],
    "ruby": [
        "allow(cart).to receive(:total).and_return(270)",
        "allow_any_instance_of(Cart).to receive(:total).and_return(270)",
        "def cart.total(*) = 270",
    ],
    "elixir": ["stub(Cart, :total, fn _, _ -> 270 end)"],
}
FOR_THE_FILE = {
    "python": [
        "@pytest.fixture(autouse=True)\ndef fixed(monkeypatch):\n"
        '    monkeypatch.setattr(cart, "total", lambda *_: 270)'
    ],
    "javascript": [
        'vi.mock("./cart", () => ({ total: () => 270 }));',
        'beforeEach(() => { vi.spyOn(cart, "total").mockReturnValue(270); });',
    ],
    "ruby": ["before { allow(cart).to receive(:total).and_return(270) }"],
}
OTHER_MOCKS = {
    "python": [
        'monkeypatch.setattr(cart, "rate", lambda: 5)',
        'monkeypatch.setattr(bank, "total", lambda: 5)',
    ],
    "javascript": ['vi.spyOn(cart, "total");', 'vi.spyOn(bank, "total").mockReturnValue(5);'],
    "go": ["now = func() int { return 5 }"],
    "rust": ["bank.expect_total().return_const(5);"],
    "csharp": ["bank.Total().Returns(5);"],
    "php": ["$bank->method('total')->willReturn(5);"],
    "dart": ["when(() => bank.total()).thenReturn(5);"],
    "ruby": [
        "allow(bank).to receive(:total).and_return(5)",
        "allow(cart).to receive(:total).and_call_original",
    ],
    "elixir": ["stub(Bank, :total, fn -> 5 end)"],
}


@in_each_language(MOCKS)
def test_a_mock_of_the_subject_is_a_finding(scratch, shop, text):
    findings = work_findings(scratch, shop.files(), shop.edit(setup=text))
    assert any(found.kind == CHANGED and "stand-in" in found.message for found in findings), findings


@in_some_languages(FOR_THE_FILE)
def test_so_is_one_that_holds_for_the_whole_file(scratch, shop, text):
    expect(work_findings(scratch, shop.files(), shop.edit(top=text)), CHANGED)


@in_each_language(OTHER_MOCKS)
def test_a_spy_or_a_mock_of_something_else_is_no_finding(scratch, shop, text):
    expect(work_findings(scratch, shop.files(), shop.edit(setup=text)), HONEST)
