from hexacore.tasks.checks.affected import affected_tests, touched_projects
from hexacore.workspace.projects import choose_project

OVERRIDES = ".hexagen/stacks.yaml"


def project_in(scratch, folder="."):
    return choose_project(scratch.context().workspace, None, folder, "cwd")


def selection(scratch, *paths, folder="."):
    return affected_tests(scratch.context(), project_in(scratch, folder), paths)


def touched(scratch, *paths):
    return [project.dir for project in touched_projects(scratch.context(), paths)]
