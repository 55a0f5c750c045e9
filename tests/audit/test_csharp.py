import pytest

from tests.audit.support import findings, run_audit, targets

USER = "App/Features/Billing/Domain/Invoice.cs"
FOLDER = "App/Features/Orders/Domain"
ORDER = f"{FOLDER}/Order.cs"
NAME = "Shop.Features.Orders.Domain"
HEAD = "namespace Shop.Features.Billing.Domain;\n"


def project(*items):
    return f'<Project Sdk="Microsoft.NET.Sdk"><ItemGroup>{"".join(items)}</ItemGroup></Project>'


SHOP = {
    "App/App.csproj": project(),
    ORDER: f"""namespace {NAME};
public class Order {{ public const int Max = 1; public static Order New() => new(); public class Line {{}} }}
public class AuditedAttribute : System.Attribute {{}}
public record Page<T>(T Item);
public delegate Task<int> Placed<T>(T order);
""",
}
GLOBAL = {"App/Usings.cs": f"global using {NAME};"}


def uses(scratch, code, more=None):
    return targets(scratch, USER, SHOP | {USER: code.replace("NS", NAME)} | (more or {}))


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("using NS;", FOLDER),
        ("global using global::NS;", FOLDER),
        ("using Shop . Features /* c */ . Orders.@Domain ;", FOLDER),
        ("using O = NS;", FOLDER),
        ("using O = NS.Order;", ORDER),
        ("using P = NS.Page<Dictionary<int, int>>;", ORDER),
        ("using L = System.Collections.Generic.List<NS.Order>;", ORDER),
        ("using T = (NS.Order First, int Count);", ORDER),
        ("using static NS.Order;", ORDER),
        ("namespace Shop.Features { using Orders.Domain; }", FOLDER),
    ],
)
def test_each_kind_of_using(scratch, code, target):
    assert uses(scratch, code) == {(1, target)}


@pytest.mark.parametrize(
    "code",
    [
        "class A : NS.Order {}",
        "class A(global::NS.Order order);",
        "class A { List<Orders.Domain.Order.Line?>[] lines; }",
        "class A { object F() => Features.Orders.Domain.Order.New().ToString(); }",
        'class A { string F() => $"{NS.Order.Max}"; }',
        "class A { bool F(object o) => o is NS.Order { } or null; }",
        "class A { object F() => typeof(NS.Page<>); }",
        "class A<T> where T : NS.Order {}",
        "class A { event NS.Placed<int> E; }",
        "[NS.Audited] class A {}",
        "class A { void F() { using (var o = new NS.Order()) {} } }",
        "class A { void F() { using NS.Order o = G(); } }",
    ],
)
def test_qualified_names_in_code(scratch, code):
    assert uses(scratch, HEAD + code) == {(2, ORDER)}


@pytest.mark.parametrize(
    "code",
    [
        "// using NS;\n/* using NS; */\n/// <see cref='NS.Order'/>\nclass A {}",
        'class A { string a = "NS.Order", b = @"\nusing NS;\n"; }',
        'class A { string c = """\nusing NS;\n""", d = $"NS.Order {1}"; }',
        "using Vendor.NS; using Orders.Domain; class A : Vendor.NS.Order {}",
        "#if false\nusing NS;\n#endif\n",
        "#region using NS;\n#endregion\n",
        HEAD + "class A { Order order; }",
        HEAD + "class A { int F(Db Orders) => Orders.Domain.Order.Max; }",
    ],
)
def test_what_is_no_dependency(scratch, code):
    assert uses(scratch, code) == set()


def test_what_a_using_brings_counts_at_the_using(scratch):
    assert uses(scratch, f"using NS;\n{HEAD}class A {{ Order a; Page<int> b; }}") == {(1, FOLDER)}


def test_every_branch_of_a_conditional_counts(scratch):
    code = "#if A\nusing X;\n#else\nusing NS;\n#endif\nclass A {\n#if A\n#else\nNS.Order o;\n#endif\n}"
    assert uses(scratch, code) == {(4, FOLDER), (9, ORDER)}


@pytest.mark.parametrize(
    "more",
    [
        GLOBAL,
        {"App/App.csproj": project(f'<Using Include="{NAME}" />')},
        {"Directory.Build.props": project(f'<Using Include="{NAME}" />')},
        {"App/Usings.g.cs": f"global using Order = {NAME}.Order;"},
    ],
)
def test_a_global_using_counts_where_its_type_is_first_named(scratch, more):
    assert uses(scratch, HEAD + "class A {\nOrder a;\nOrder b; }", more) == {(3, ORDER)}


@pytest.mark.parametrize(
    "code",
    [
        "class A<Order> { Order a; }",
        "class A { class Order {} Order a; }",
        "class Order {} class A { Order a; }",
        "class A { int Order { get; } int F() => Order.Max; }",
        "class A : Base { int F() => Order.Total + G(Order: 1) + new B { Order = 1 }.Order; }",
        "class A { Page a; Order<int> b; }",
    ],
)
def test_names_that_only_look_like_an_imported_type(scratch, code):
    assert uses(scratch, HEAD + code, GLOBAL) == set()


def test_enclosing_namespaces_need_no_using(scratch):
    module = "App/Features/Billing/Module.cs"
    files = {module: "namespace Shop { namespace Features.Billing { class Module {} } class Root {} }"}
    assert uses(scratch, HEAD + "class A : Module {}", files) == {(2, module)}
    assert uses(scratch, "namespace Shop.Other;\nclass A : Module {}", files) == set()
    assert uses(scratch, "namespace Shop.Other;\nclass A : Root {}", files) == {(2, module)}


def test_layers_that_share_a_namespace(scratch):
    store = "App/Features/Billing/Infrastructure/Store.cs"
    files = {store: HEAD + "class Store {}", USER: HEAD + "class A { Store s; }"}
    assert findings(scratch, SHOP | files) == {("LAYER_DEPENDENCY_VIOLATION", "error", USER, 2, store)}


def test_a_using_does_not_make_a_layer_file_public(scratch):
    store = "App/Features/Orders/Infrastructure.cs"
    files = {store: "namespace Shop.Features.Orders; class Store {}"}
    assert uses(scratch, "using Shop.Features.Orders;\nclass A { Store s; }", files) == {(1, store)}


def test_extension_methods_in_a_borrowed_namespace(scratch):
    wiring = "App/Features/Orders/DependencyInjection/Wiring.cs"
    files = {
        "App/Program.cs": "namespace Shop; class Program {}",
        wiring: """namespace Microsoft.Extensions.DependencyInjection;
static class Wiring { public static void AddOrders(this IServiceCollection services) {} }""",
    }
    code = "using Microsoft.Extensions.DependencyInjection;\nvoid F(IServiceCollection s) => s.CALL();"
    assert uses(scratch, code.replace("CALL", "AddLogging"), files) == set()
    assert uses(scratch, code.replace("CALL", "AddOrders"), files) == {(1, wiring.rpartition("/")[0])}


def test_a_project_sees_what_it_references(scratch):
    money = "namespace Shop; public class Money {}"
    files = {
        "App/App.csproj": project(r'<ProjectReference Include="..\Mid\Mid.csproj" />'),
        "Mid/Mid.csproj": project('<ProjectReference Include="../Far/Core/Core.csproj" />'),
        "Far/Core/Core.csproj": project(),
        "Far/Core/Money.cs": money,
        "Other/Other.csproj": project(),
        "Other/Money.cs": f"global using {NAME};\n{money} public class Clock {{}}",
    }
    assert uses(scratch, HEAD + "class A { Money m; Clock c; Order o; }", files) == {(2, "Far/Core/Money.cs")}


def test_a_generated_client_is_not_the_service_that_shares_its_namespace(scratch):
    files = {
        "Api/Api.csproj": project(),
        "Api/Grpc/Order.cs": "namespace Shop.Api.Grpc; class Order {}",
    }
    code = "using Shop.Api.Grpc;\nusing NS;\nclass A { Order o; }"
    assert uses(scratch, code, files) == {(1, "Api/Grpc"), (2, FOLDER)}
    files["App/App.csproj"] = project('<Protobuf Include="../Api/orders.proto" />')
    assert uses(scratch, code, files) == {(2, FOLDER)}


def test_the_web_sdk_brings_extension_methods_without_a_using(scratch):
    files = {
        "App/App.csproj": """<Project Sdk="Microsoft.NET.Sdk.Web">
<PropertyGroup><ImplicitUsings>enable</ImplicitUsings></PropertyGroup>
<ItemGroup><ProjectReference Include="../Bus/Bus.csproj" /></ItemGroup></Project>""",
        "Bus/Bus.csproj": project(),
        "Bus/Wiring.cs": """namespace Microsoft.Extensions.DependencyInjection;
static class Wiring { static void AddEventBus(this IHost h) {} static void AddRange(this IHost h) {} }""",
    }
    code = HEAD + "class A { void F() {\nlist.AddRange();\nbuilder.Services.AddEventBus(); } }"
    assert uses(scratch, code, files) == {(4, "Bus/Wiring.cs")}
    assert uses(scratch, "using Microsoft.Extensions.DependencyInjection;", files) == set()


def test_top_level_statements_declare_program(scratch):
    files = {"App/Program.cs": "var app = Build();\napp.Run();"}
    assert uses(scratch, HEAD + "class A(ILogger<Program> log);", files) == {(2, "App/Program.cs")}
    files = {"Job/Job.csproj": project('<ProjectReference Include="../App/App.csproj" />')}
    assert targets(scratch, "Job/A.cs", files | {"Job/A.cs": "class A(Program program);"}) == set()


def test_a_static_member_that_a_type_inherits_from_a_library(scratch):
    assert uses(scratch, HEAD + "class A : IJob { object F() => Order.Current; }", GLOBAL) == {(2, ORDER)}


@pytest.mark.parametrize("error", ["}", "{", "if (x", "G("])
@pytest.mark.parametrize("code", ["G(new Order());", "Page<int> page = G();", "s.Add<Order>();"])
def test_names_after_a_syntax_error_still_count(scratch, error, code):
    broken = f"class A {{\n  void F() {{\n    G(); {error}\n    {code}\n  }}\n}}"
    assert uses(scratch, HEAD + broken, GLOBAL) == {(5, ORDER)}


def test_generated_files_are_targets_but_not_judged(scratch):
    generated = "App/Features/Billing/Domain/Model.Designer.cs"
    files = {generated: f"using {NAME};\n{HEAD}class Model {{}}"}
    assert uses(scratch, HEAD + "class A : Model {}", files) == {(2, generated)}
    assert findings(scratch) == set()


def test_a_missing_namespace_is_counted_and_a_package_is_not(scratch):
    files = {
        "App/App.csproj": project('<PackageReference Include="Shop.Toolkit" />'),
        USER: "using Shop.Features.Gone;\nusing Shop.Toolkit.Text;\nusing System.Linq;\n",
    }
    assert [missing.name for missing in run_audit(scratch, SHOP | files).unresolved] == ["Shop.Features.Gone"]


@pytest.mark.parametrize(
    "start",
    [b"\xef\xbb\xbf", b"// caf\xe9", b"using System", b"class Broken { void F( {", b"} ) = ;"],
)
def test_bad_input_changes_nothing_else(scratch, start):
    scratch.write(SHOP | {USER: ""})
    code = f"\r\nusing {NAME};\r\nclass A {{ {NAME}.Order a; }}\r\n"
    (scratch.root / USER).write_bytes(start + code.encode())
    assert {(line, target) for *_, line, target in findings(scratch)} == {(2, FOLDER), (3, ORDER)}


def test_a_syntax_error_hides_no_type_from_other_files(scratch):
    broken = {ORDER: f"namespace {NAME}\n{{\n  class A {{ void F() {{ if ( }}\n  class Order {{}}\n}}"}
    assert uses(scratch, "class B : NS.Order {}", broken) == {(1, ORDER)}


def test_a_broken_project_file_is_reported(scratch):
    assert uses(scratch, "using NS;", {"App/App.csproj": "<Project"}) == {(1, FOLDER)}
    assert [skipped.file for skipped in run_audit(scratch).skipped] == ["App/App.csproj"]
