import json

from hexacore.setup.init.apply import apply
from hexacore.setup.init.proposal import Wishes, propose


def scaffold(scratch, name, **arguments):
    return scratch.call("execute_scaffolding", sliceName=name, **arguments)


def created(result):
    return [one["path"] for one in result["files"] if one["action"] == "create"]


def set_layout(scratch, layout, **settings):
    scratch.write({"hexacore.json": json.dumps({"architecture": {"layout": layout, **settings}})})


def commit_all(scratch):
    if not (scratch.root / ".git").exists():
        scratch.git("init", "-q")
    scratch.git("add", "-A")
    scratch.git("commit", "-qm", "Work")


def proposal(scratch, **wishes):
    return propose(scratch.context(), Wishes(**wishes)).result.to_json()


def init(scratch, baseline=False, **wishes):
    context = scratch.context()
    return apply(context, propose(context, Wishes(baseline=baseline, **wishes))).to_json()
