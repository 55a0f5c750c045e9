import json

from hexacore.setup.init.proposal import InitOptions, apply, propose


def scaffold(scratch, name, **arguments):
    return scratch.call("execute_scaffolding", sliceName=name, **arguments)


def created(result):
    return [file["path"] for file in result["files"] if file["action"] == "create"]


def set_layout(scratch, layout, **settings):
    scratch.write({"hexacore.json": json.dumps({"architecture": {"layout": layout, **settings}})})


def commit_all(scratch):
    if not (scratch.root / ".git").exists():
        scratch.git("init", "-q")
    scratch.git("add", "-A")
    scratch.git("commit", "-qm", "Work")


def proposal(scratch, **options):
    return propose(scratch.context(), InitOptions(**options)).result.to_json()


def init(scratch, baseline=False, **options):
    context = scratch.context()
    return apply(context, propose(context, InitOptions(baseline=baseline, **options))).to_json()
