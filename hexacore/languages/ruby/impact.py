"""How Ruby code depends on other code without an import."""

from hexacore.languages.base.impact import ImplicitDeps, any_of

IMPLICIT_DEPS = ImplicitDeps(
    loads_anything=any_of(
        r"\b(?:safe_)?constantize\b|\bconst_get\b|\bDir(?:\[|\.glob)|\b(?:Zeitwerk|descendants|subclasses)\b",
        r"config/environment|rails_helper",
        r"""^\s*(?:require|require_relative|load)\b(?![ (]*["'][^"'#]*["']\)?\s*(?:$|#|if|unless))""",
    ),
    starts_programs=any_of(r"\b(?:Open3|system\(|IO\.popen|spawn\b)|%x|`[^`\n]*\b(?:bin|exe|ruby)\b"),
    acts_everywhere=any_of(
        r"\b(?:class_eval|module_eval|shared_examples\w*|shared_context|RSpec::Matchers\.define)\b",
        r"^\s*(?:class|module) (?:String|Array|Hash|Integer|Numeric|Object|Kernel|Symbol|Time)\b",
        r"^\s*[A-Z][\w:]*\.(?:prepend|include|extend)\b|FactoryBot\.define",
    ),
    preloaded=any_of(r"(?:^|/)(?:(?:spec|rails)_helper\.rb$|spec/support/|config/)"),
    found_by_name=True,
    runner_settings=any_of(r"^\.rspec$"),
)
