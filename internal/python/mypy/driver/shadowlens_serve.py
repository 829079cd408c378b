"""Keep a checked project in memory, and say what mypy would report after some files have changed.

mypy's fine-grained mode finds the modules that a change reaches. Its own findings are known to differ from a plain run's,
so each of those modules is then checked whole, from its source. A change for which that is not enough is refused.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from mypy.nodes import SymbolTable, TypeInfo
from mypy.server.update import FineGrainedBuildManager
from mypy.util import module_prefix

from shadowlens_run import Reply, Run, is_project, send, start

# A module that is reached this often is part of a cycle of inferences, in which the order of a plain run matters.
MAX_VISITS = 3

# Whether mypy can determine a type depends on that order too, and so does the need for a comment that ignores it.
ORDERED_CODES = ("[has-type]", "[unused-ignore]")


class Update(TypedDict):
    changed: list[str]
    keep: bool


class Refusal(Exception):
    """Only a plain run can judge the change."""


class Project:
    def __init__(self, run: Run) -> None:
        result = run.check(fine_grained=True)
        self.run = run
        self.messages = result.errors
        self.fine = FineGrainedBuildManager(result)
        self.graph = self.fine.graph
        self.modules = {os.path.abspath(state.path): module for module, state in self.graph.items() if state.path}
        self.silent = {module for module, state in self.graph.items() if state.ignore_all}
        self.first_reply = run.finished(self.graph, [])

    def reply(self) -> Reply:
        reply = self.first_reply.copy()
        reply["messages"] = reply["messages"] + self.messages
        return reply

    def update(self, paths: list[str]) -> Reply:
        try:
            self.apply(paths)
        except BaseException as error:  # noqa: BLE001  # A plain run will tell whether the project is at fault.
            return {"refusal": f"{type(error).__name__}: {error}"}
        return self.reply()

    def apply(self, paths: list[str]) -> None:
        if set(paths) & set(self.run.omitted):
            raise Refusal("a file that was left out has changed")
        changed = [self.modules[path] for path in paths if path in self.modules]
        imports = {module: set(self.graph[module].dependencies) for module in changed}
        reachable = self.reachable(source.module for source in self.run.sources)
        ordered = self.ordered_errors()
        self.fine.manager.fscache.flush()

        queue = list(changed)
        visits: Counter[str] = Counter()
        while queue:
            module = queue.pop(0)
            visits[module] += 1
            if visits[module] > MAX_VISITS:
                raise Refusal(f"{module} does not settle")
            queue += sorted(self.check(module) - set(queue))

        for module in changed:
            if module in self.reachable(set(self.graph[module].dependencies) - imports[module]):
                raise Refusal(f"a new import of {module} is part of a cycle")
        lost = reachable - self.reachable(source.module for source in self.run.sources)
        if any(self.modules[path] in lost for path in self.first_reply["read"]):
            raise Refusal("a module is no longer imported")
        if self.ordered_errors() != ordered:
            raise Refusal("an error depends on the order of the modules")

    def check(self, module: str) -> set[str]:
        """Check a whole module again, and return the modules that its changes reach."""
        old = self.graph[module]
        loaded = set(self.graph)
        before = interface(module, self.fine.manager.modules[module].names)
        self.fine.flush_cache()
        self.fine.previous_targets_with_errors = set()  # Their errors are kept here, so they need no new check.
        messages = self.fine.update([(module, old.xpath)], [])
        if self.fine.blocking_error:
            raise Refusal(f"{module} stops mypy")
        if any(is_project(self.graph[new].xpath, self.run.request["mirror"]) for new in self.graph.keys() - loaded):
            raise Refusal(f"{module} imports a module of the project's that was not checked before")
        if self.graph[module].options.ignore_errors != old.options.ignore_errors:
            raise Refusal(f"the settings of {module} have changed")

        prefix = os.path.abspath(old.xpath) + ":"
        self.messages = [message for message in self.messages if not message.startswith(prefix)]
        if module not in self.silent:
            self.messages += [message for message in messages if message.startswith(prefix)]

        # The fine-grained mode overlooks some changes that the cache of a plain run records, such as the value of a constant.
        after = interface(module, self.fine.manager.modules[module].names)
        altered = {f"<{name}>" for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
        overlooked = self.modules_of(self.users(altered - set(self.fine.triggered))) - {module}
        return (self.modules_of(self.fine.processed_targets[1:]) | overlooked) & loaded

    def users(self, triggers: set[str]) -> set[str]:
        """Return the functions and modules that depend on some names, each of which is written as <module.name>."""
        found = set(triggers)
        pending = list(triggers)
        while pending:
            new = self.fine.deps.get(pending.pop(), set()) - found
            found |= new
            pending += [target for target in new if target.startswith("<")]
        return {target for target in found if not target.startswith("<")}

    def modules_of(self, targets: Iterable[str]) -> set[str]:
        return {module for module in (module_prefix(self.graph, target) for target in targets) if module}

    def reachable(self, modules: Iterable[str]) -> set[str]:
        found: set[str] = set()
        pending = list(modules)
        while pending:
            module = pending.pop()
            if module in self.graph and module not in found:
                found.add(module)
                pending += self.graph[module].dependencies + (self.graph[module].ancestors or [])
        return found

    def ordered_errors(self) -> list[tuple[str, str]]:
        """List the file and the words of each error that depends on the order."""
        errors = [message for message in self.messages if message.endswith(ORDERED_CODES)]
        return sorted((error.partition(":")[0], error.partition(": error: ")[2]) for error in errors)


def interface(prefix: str, table: SymbolTable) -> dict[str, object]:
    """Describe each name of a module or class as mypy's cache does."""
    described: dict[str, object] = {}
    for key, symbol in table.items():
        if key == "__builtins__" or "@" in key or symbol.no_serialize:
            continue
        name = f"{prefix}.{key}"
        described[name] = visible(symbol.serialize(prefix, key))
        if isinstance(symbol.node, TypeInfo) and symbol.node.fullname == name:
            described.update(interface(name, symbol.node.names))
    return described


def visible(data: object) -> object:
    """Leave out what no other module sees, and a class's members, which are described one by one."""
    if isinstance(data, dict):
        dropped = ("line", "column", "uses_pep604_syntax", "names" if data.get(".class") == "TypeInfo" else "impl")
        return {key: visible(value) for key, value in data.items() if key not in dropped}
    if isinstance(data, list):
        return [visible(item) for item in data]
    return data


def main() -> None:
    replies = start()
    project = Project(Run(json.loads(sys.stdin.readline())))
    send(replies, project.reply())
    for line in sys.stdin:
        update: Update = json.loads(line)
        gc.freeze()  # A collection in the fork would copy every page.
        if update["keep"]:
            gc.unfreeze()
            send(replies, project.update(update["changed"]))
        elif os.fork() == 0:  # A proposal is tried in a copy of this process, so it leaves no trace.
            send(replies, project.update(update["changed"]))
            os._exit(0)
        elif os.wait()[1] != 0:
            sys.exit("the copy of the process has died")


if __name__ == "__main__":
    main()
