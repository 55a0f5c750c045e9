"""Plans, as Markdown files in `.hexagen/plans/`. People may edit one between any two steps."""

from hexacore.memory.plans.orchestrated import OrchestratePlan, create_plan, load_plan
from hexacore.memory.plans.summaries import plan_summaries

__all__ = ["OrchestratePlan", "create_plan", "load_plan", "plan_summaries"]
