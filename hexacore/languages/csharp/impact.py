"""How C# code depends on other code without an import."""

import re

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(
        r"\b(?:WebApplicationFactory|TestServer|Activator\.|Assembly|GetTypes\(|Type\.GetType\()|Assembl(?:y|ies)\w*[(<]"
    ),
    starts_programs=any_of(r"\bProcess(?:\.Start|StartInfo)\b"),
    acts_everywhere=any_of(
        r"\[(?:assembly:|ModuleInitializer|SetUpFixture|AssemblyInitialize|CollectionDefinition)"
    ),
    global_names=re.compile(
        r"\bpartial (?:class|struct|record) (\w+)|\b(\w+)(?:<[\w, ]+>)?\(\s*this [A-Za-z]"
    ),
    found_by_name=True,
)
