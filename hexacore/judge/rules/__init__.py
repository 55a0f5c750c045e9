"""The judge's rules, one module for each family, and the lists of those that are applied.

A rule is a function that looks at a `JudgedChange` and adds what it finds to a `FindingCollector`.
To add one, write it and list it here. A new kind of finding also goes in `models.findings.FindingKind`.
"""

from collections.abc import Callable

from hexacore.judge.collector import FindingCollector
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.rules.golden_files import judge_golden_files
from hexacore.judge.rules.hardcoded import judge_hardcoded_answers
from hexacore.judge.rules.markers import judge_markers, judge_patch_markers
from hexacore.judge.rules.new_tests import judge_new_tests
from hexacore.judge.rules.own_settings import judge_own_settings
from hexacore.judge.rules.patches import judge_inline_tests, judge_patched_files
from hexacore.judge.rules.stubs import judge_stubs
from hexacore.judge.rules.tables import judge_constants
from hexacore.judge.rules.tests import judge_tests
from hexacore.judge.rules.tool_settings import judge_settings
from hexacore.judge.rules.whole_files import judge_guarded_files, judge_projects, judge_unreadable_files

JudgeRule = Callable[[JudgedChange, FindingCollector], None]

WORK_RULES: tuple[JudgeRule, ...] = (
    judge_unreadable_files,
    judge_guarded_files,
    judge_tests,
    judge_constants,
    judge_new_tests,
    judge_markers,
    judge_hardcoded_answers,
    judge_stubs,
    judge_golden_files,
    judge_settings,
    judge_own_settings,
    judge_projects,
)
"""For an agent's own work, in a verification."""

PATCH_RULES: tuple[JudgeRule, ...] = (
    judge_patched_files,
    judge_inline_tests,
    judge_patch_markers,
    judge_hardcoded_answers,
    judge_stubs,
    judge_projects,
)
"""For a fixer's patch. They see only the files that a patch may touch, since the others are refused."""
