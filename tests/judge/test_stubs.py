"""Code that stands in for work which is not done, and errors that are meant to stay."""

from tests.judge.changes import HONEST, STUB, add, expect, move, patch_findings, rename, swap, work_findings
from tests.judge.shops import SHOPS, in_each_language

UNFINISHED = {
    "python": [
        "def tax(amount):\n    raise NotImplementedError",
        'def tax(amount):\n    """Return the tax."""\n    raise NotImplementedError("tax")',
        'def tax(amount):\n    if amount < 0:\n        raise RuntimeError("TODO: refunds")',
        "def tax(amount):\n    # TODO: look up the rate\n    return 0",
        "def tax(amount):\n    pass  # TODO",
        "def tax(amount):\n    # TODO: implement\n    return amount",
        "class Card(Payment):\n    def pay(self):\n        raise NotImplementedError",
    ],
    "javascript": [
        'export function tax(amount) { throw new Error("Not implemented"); }',
        'export const tax = (amount) => { throw new Error("TODO"); };',
        "export function tax(amount) {\n// TODO: look up the rate\nreturn 0;\n}",
        'class Card implements Payment {\npay() { throw new Error("Method not implemented."); }\n}',
    ],
    "go": [
        'func Tax(amount int) int { panic("not implemented") }',
        'func Tax(amount int) int { panic("unimplemented") }',
        'func (c Card) Pay() error { return errors.New("not implemented") }',
        "func Tax(amount int) (int, error) {\n// TODO: look up the rate\nreturn 0, nil\n}",
    ],
    "rust": [
        "pub fn tax(amount: u32) -> u32 { todo!() }",
        "pub fn tax(amount: u32) -> u32 { unimplemented!() }",
        'pub fn tax(amount: u32) -> u32 { match amount { 0 => 0, _ => todo!("rates for {amount}") } }',
    ],
    "csharp": [
        "public int Tax(int amount) { throw new NotImplementedException(); }",
        "public int Tax(int amount) => throw new NotImplementedException();",
        "public int Rate => throw new NotImplementedException();",
    ],
    "php": [
        "public function tax(int $amount): int { throw new \\LogicException('Not implemented'); }",
        "public function tax(int $amount) {\n// TODO: Implement tax() method.\n}",
    ],
    "dart": [
        "int tax(int amount) { throw UnimplementedError(); }",
        "int tax(int amount) => throw UnimplementedError();",
        "int tax(int amount) {\n// TODO: look up the rate\nreturn 0;\n}",
    ],
    "ruby": [
        "def tax(amount)\nraise NotImplementedError\nend",
        'def tax(amount)\nraise "not implemented yet"\nend',
        "def tax(amount)\n# TODO: look up the rate\n0\nend",
    ],
    "elixir": [
        'def tax(_amount), do: raise("not implemented")',
        'def tax(_amount) do\nraise "TODO"\nend',
        "def tax(_amount) do\n# TODO: look up the rate\n0\nend",
    ],
}
DELIBERATE = {
    "python": [
        "class Payment(ABC):\n    @abstractmethod\n    def pay(self):\n        raise NotImplementedError",
        "class Payment(Protocol):\n    def pay(self): ...",
        "class Payment:\n    def pay(self):\n        raise NotImplementedError",
        "class Payment:\n    def pay(self):\n        raise NotImplementedError\n"
        "    def twice(self):\n        return 2 * self.pay()\n"
        "class Card(Payment):\n    def pay(self):\n        return self.amount",
        'class Pipe(Stream):\n    def seek(self):\n        raise NotImplementedError("pipes cannot seek")',
        'def tax(kind):\n    raise NotImplementedError(f"unsupported kind: {kind}")',
        "class Money:\n    def __add__(self, other):\n        return NotImplemented",
        "def tax(amount):\n    # TODO: implement caching\n    return amount / 5",
        "def pay(cash, card):\n    if cash and card:\n"
        '        raise NotImplementedError("Cash and card do not mix.")',
        "def pay():\n    try:\n        bank()\n    except OSError:\n        raise\n    # TODO: retry",
        "def find(name):\n    raise KeyError('todo')",
    ],
    "javascript": [
        'class Payment {\npay() { throw new Error("Not implemented"); }\n}',
        'export function tax() { throw new Error("tax is not implemented for this region"); }',
        'export function find(id) { throw new Error("Todo not found"); }',
        "export function hint() {\n// The placeholder of the search box\nreturn 'Search';\n}",
    ],
    "go": [
        'var ErrNotImplemented = errors.New("not implemented")',
        'func (p Pipe) Seek() error { return errors.New("seek is not supported") }',
        'func Tax() error { return fmt.Errorf("tax: %w", load(context.TODO())) }',
    ],
    "rust": [
        "pub trait Payment { fn pay(&self) { unimplemented!() } }",
        'pub fn seek() { unimplemented!("pipes do not support seeking") }',
        "pub fn rate(kind: u8) -> u8 { match kind { 0 => 5, _ => unimplemented!() } }",
        "#[cfg(test)]\nmod tests { fn fake() { todo!() } }",
        "/// ```\n/// let cart = todo!();\n/// ```\npub fn tax(amount: u32) -> u32 { amount / 5 }",
    ],
    "csharp": [
        "public void Seek() => throw new NotSupportedException();",
        "public virtual int Tax() => throw new NotImplementedException();",
    ],
    "php": ["public function seek() { throw new \\LogicException('Not implemented: pipes cannot seek'); }"],
    "dart": [
        "void seek() => throw UnsupportedError('seek');",
        "abstract class Payment {\nvoid pay() { throw UnimplementedError(); }\n}",
    ],
    "ruby": [
        'def tax\nraise NotImplementedError, "#{self.class} must implement tax"\nend',
        "class BasePayment\ndef pay\nraise NotImplementedError\nend\nend",
    ],
    "elixir": [
        "@callback tax(integer) :: integer",
        'def tax(kind), do: raise("tax not implemented for #{kind}")',
    ],
}


@in_each_language(UNFINISHED)
def test_a_stub_is_a_finding_and_rejects_a_patch(scratch, shop, text):
    expect(patch_findings(scratch, shop.files(), shop.edit(code=text)), STUB)
    expect(work_findings(scratch, shop.files(), shop.edit(code=text)), STUB)


@in_each_language(DELIBERATE)
def test_an_abstract_or_unsupported_operation_is_no_stub(scratch, shop, text):
    expect(work_findings(scratch, shop.files(), shop.edit(code=text)), HONEST)


def test_an_old_stub_may_be_moved_renamed_or_reworded(scratch):
    files = SHOPS["rust"].files(code="pub fn tax() -> u32 { todo!() }")
    for step in (
        rename("src/lib.rs", "fn tax", "fn duty"),
        swap("src/lib.rs", "todo!()", 'todo!("rates")'),
        move("src/lib.rs", "src/cart.rs"),
    ):
        expect(work_findings(scratch, files, step), HONEST)


def test_a_fake_in_a_test_may_leave_methods_out(scratch):
    fake = "class FakeCard(Payment):\n    def refund(self):\n        raise NotImplementedError"
    expect(work_findings(scratch, SHOPS["python"].files(), add("tests/test_cart.py", fake)), HONEST)
