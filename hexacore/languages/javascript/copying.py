"""Node.js in a scratch copy: the packages of a large `node_modules` are linked, and a guard is loaded."""

import json
import os

from hexacore.languages.base.copying import SUPPORT_FOLDER, CopySupport, GuardSettings
from hexacore.languages.base.project import Invocation
from hexacore.workspace.disk import names_in

_MAX_COPIED_PACKAGES = 50
_STORES = (".pnpm", ".bun", ".store")


class NodeCopySupport(CopySupport):
    package_folder = "node_modules"
    package_caches = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")

    def is_slow_to_copy(self, package_folder: str) -> bool:
        names = names_in(package_folder)
        groups = [name for name in names if name.startswith("@") or name in _STORES]
        grouped = sum(len(names_in(os.path.join(package_folder, group))) for group in groups)
        return len(names) + grouped > _MAX_COPIED_PACKAGES

    def is_package_group(self, name: str) -> bool:
        return name == ".bin" or name.startswith("@")

    def add_guard(self, invocation: Invocation, settings: GuardSettings) -> None:
        env, guard = invocation.env, json.dumps(str(SUPPORT_FOLDER / "copy_guard.cjs"), ensure_ascii=False)
        env["NODE_OPTIONS"] = f"--require {guard} {env.get('NODE_OPTIONS', '')}".strip()


COPYING = NodeCopySupport()
