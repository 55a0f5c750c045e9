"""The work that the steps of a pipeline do, as plain functions that know nothing of Prefect.

`models/task_registry.py` lists the tasks that `stacks.yaml` can name. Each takes a `context.StepContext`
and returns a `steps.Outcome`.
"""
