"""Run mypy once: read a request from the standard input, and write a reply.

The project's interpreter runs this file, so it keeps to Python 3.8 and to what every mypy has.
"""

from __future__ import annotations

import ast
import gc
import glob
import hashlib
import io
import json
import os
import re
import sys
import traceback
from typing import TextIO, TypedDict

from mypy import build
from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.main import process_options
from mypy.modulefinder import BuildSource
from mypy.options import Options
from mypy.plugin import Plugin, ReportConfigContext
from mypy.version import __version__

# These fix the form of the output, and keep the run to one process. Each mypy knows only some of them.
FIXED_OPTIONS: dict[str, object] = {
    "hide_error_codes": False,
    "incremental": True,
    "many_errors_threshold": -1,
    "num_workers": 0,
    "output": None,
    "pretty": False,
    "raise_exceptions": True,
    "report_dirs": {},
    "show_absolute_path": True,
    "show_column_numbers": True,
    "show_error_code_links": False,
    "show_error_codes": True,
    "show_error_context": False,
    "show_error_end": True,
    "skip_cache_mtime_checks": False,
}

# Each file that is left out costs another start.
MAX_OMITTED = 20


class Request(TypedDict):
    mirror: str
    cache: str
    settings: str
    flags: list[str]
    targets: list[str]
    discover: bool
    include: str
    exclude: list[str]


class Reply(TypedDict, total=False):
    version: str
    messages: list[str]
    stopped: bool
    duplicates: list[str]
    omitted: list[str]
    read: list[str]
    checked: list[str]
    runs_project: bool
    refusal: str


class Run:
    """One command line of mypy's, and what it has said so far."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.complaints = io.StringIO()
        self.messages: list[str] = []
        self.duplicates: list[str] = []
        self.omitted: list[str] = []
        self.sources: list[BuildSource] = []

    def check(self, fine_grained: bool) -> build.BuildResult:
        """Check the project. Files that were only discovered are left out if they would stop the run."""
        options = self.configure()
        options.fine_grained_incremental = fine_grained
        while True:
            try:
                plugins: list[Plugin] = [] if fine_grained else [CacheGuard(options, self.request["mirror"])]
                return build.build(self.sources, options, extra_plugins=plugins)
            except CompileError as error:
                if not self.request["discover"] or len(self.omitted) == MAX_OMITTED or not self.omit(error):
                    raise

    def configure(self) -> Options:
        request = self.request
        targets = [path for target in request["targets"] for path in sorted(glob.glob(target)) or [target]]
        self.sources, options = process_options(
            ["--config-file=" + request["settings"], *request["flags"], *targets],
            stderr=self.complaints,
            require_targets=not request["discover"],
        )
        for name, value in FIXED_OPTIONS.items():
            if hasattr(options, name):
                setattr(options, name, value)
        options.cache_dir = request["cache"]
        if options.plugins:
            sys.path[0] = os.getcwd()  # as under `python -m mypy`
        if request["discover"]:
            self.sources = self.discover(options)
        return options

    def discover(self, options: Options) -> list[BuildSource]:
        """List what `mypy .` would check, with only the outermost file of each module name."""
        by_module: dict[str, BuildSource] = {}
        for source in sorted(sources_in(".", options), key=lambda source: (source.path or "").count(os.sep)):
            path = os.path.normpath(source.path or "")
            if not self.wants(path):
                continue
            first = by_module.setdefault(source.module, source)
            if first is not source:
                self.duplicates.append(f'{path}: error: Duplicate module named "{source.module}" (also at "{first.path}")')
        return list(by_module.values())

    def wants(self, path: str) -> bool:
        is_excluded = any(re.search(pattern, path) for pattern in self.request["exclude"])
        return is_copy(path, self.request["mirror"]) and bool(re.search(self.request["include"], path)) and not is_excluded

    def omit(self, error: CompileError) -> bool:
        """Leave out the source that has stopped a run, and report whether there is one."""
        errors = [message for message in error.messages if ": error: " in message]
        path = os.path.abspath(errors[-1].partition(":")[0]) if errors else ""
        kept = [source for source in self.sources if os.path.abspath(source.path or "") != path]
        if len(kept) == len(self.sources):
            return False
        self.sources = kept
        self.omitted.append(path)
        (self.duplicates if "found twice" in errors[-1] else self.messages).append(errors[-1])
        return True

    def finished(self, graph: build.Graph, messages: list[str]) -> Reply:
        mirror = self.request["mirror"]
        states = {os.path.abspath(state.path): state for state in graph.values() if state.path}
        read = [path for path in states if is_project(path, mirror)]
        complaints = [f"{self.request['settings']}: note: {line.partition(': ')[2]}" for line in self.complaints.getvalue().splitlines()]
        return {
            "version": __version__,
            "messages": complaints + self.messages + messages,
            "duplicates": self.duplicates,
            "omitted": self.omitted,
            "read": read,
            "checked": [path for path in read if not states[path].ignore_all and not states[path].options.ignore_errors],
            "runs_project": bool(imported_sources(mirror)),
        }

    def stopped(self, error: BaseException) -> Reply:
        if isinstance(error, CompileError):
            messages = error.messages
        elif isinstance(error, SystemExit):
            messages = self.complaints.getvalue().splitlines()[-1:] or [f"mypy exits with {error.code!r}"]
        else:
            messages = [describe_crash(error, self.request["mirror"])]
        return {"version": __version__, "messages": messages, "stopped": True}


class CacheGuard(Plugin):
    """Tie the cache to what mypy leaves out of it: the plugins' settings, and the project's code that plugins run."""

    def __init__(self, options: Options, mirror: str) -> None:
        super().__init__(options)
        self.mirror = mirror
        self.digest = ""
        self.has_own_plugin = False

    def report_config_data(self, ctx: ReportConfigContext) -> str | None:
        if not self.options.plugins:
            return None
        self.digest = self.digest or self.summarize()  # The other plugins have been loaded by now.
        return self.digest if self.has_own_plugin or is_copy(ctx.path, self.mirror) else None

    def summarize(self) -> str:
        imported = imported_sources(self.mirror)
        names = [plugin.partition(":")[0] for plugin in self.options.plugins]
        self.has_own_plugin = any(name.endswith(".py") or name in imported for name in names)
        digest = hashlib.sha256(read_bytes(self.options.config_file or os.devnull))
        for name, path in sorted(imported.items()):
            tree = ast.parse(read_bytes(path))
            if not self.has_own_plugin:
                drop_functions(tree)
            digest.update((name + ast.dump(tree)).encode())
        return digest.hexdigest()


def drop_functions(scope: ast.Module | ast.ClassDef) -> None:
    """Keep what an installed plugin learns by importing a module, such as Django's fields and settings. mypy follows the rest."""
    followed = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Import, ast.ImportFrom)
    scope.body = [statement for statement in scope.body if not isinstance(statement, followed)]
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef):
            drop_functions(statement)


def imported_sources(mirror: str) -> dict[str, str]:
    """Return the paths of the project's modules that this process has run, by name."""
    # Asking a lazy module for an attribute could import more.
    paths = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {name: path for name, path in paths.items() if isinstance(path, str) and path.endswith(".py") and is_copy(path, mirror)}


def is_project(path: str, mirror: str) -> bool:
    path = os.path.abspath(path)
    return path.startswith(mirror + os.sep) and not path.startswith(sys.prefix + os.sep)


def is_copy(path: str, mirror: str) -> bool:
    """Tell the project's scanned sources from those that the mirror only links to."""
    return is_project(path, mirror) and os.path.realpath(path) == os.path.abspath(path)


def read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def sources_in(path: str, options: Options) -> list[BuildSource]:
    """List the sources at a path, passing over the packages whose names cannot be imported."""
    try:
        return create_source_list([path], options, allow_empty_dir=True)
    except InvalidSourceList:
        names = sorted(os.listdir(path)) if os.path.isdir(path) else []
        entries = [os.path.join(path, name) for name in names if not name.startswith(".")]
        wanted = [entry for entry in entries if entry.endswith((".py", ".pyi")) or os.path.isdir(entry)]
        return [source for entry in wanted for source in sources_in(entry, options)]


def describe_crash(error: BaseException, mirror: str) -> str:
    """Word an exception as an error of mypy's, at the project's innermost line that led to it."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [f"{os.path.abspath(path)}:{line}" for path, line in places if os.path.isfile(path) and is_copy(path, mirror)]
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{own[-1] if own else 'mypy'}: error: mypy stops with {cause}  [crash]"


def start() -> TextIO:
    """Set the process up as mypy's own start would, and return the stream for replies, which no plugin can print to."""
    sys.setrecursionlimit(2**14)
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return replies


def send(replies: TextIO, reply: Reply) -> None:
    print(json.dumps(reply), file=replies, flush=True)


def main() -> None:
    replies = start()
    gc.freeze()
    run = Run(json.loads(sys.stdin.readline()))
    try:
        result = run.check(fine_grained=False)
    except BaseException as error:  # noqa: BLE001  # A plugin may raise anything, or exit.
        send(replies, run.stopped(error))
    else:
        send(replies, run.finished(result.graph, result.errors))
    os._exit(0)  # Freeing mypy's trees takes long.


if __name__ == "__main__":
    main()
