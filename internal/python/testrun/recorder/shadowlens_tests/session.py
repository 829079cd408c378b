"""What both runners share: the request from shadowlens, and the events that answer it."""

from __future__ import annotations

import importlib
import json
import os
import random
import sys
import traceback
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from os import getpid, write
from os.path import dirname, exists, join, realpath, relpath
from time import monotonic

from .reach import Reach, Site

_DIRECTORY = "SHADOWLENS_TESTS"
_OWNER = "SHADOWLENS_TESTS_OWNER"
_LONGEST_MESSAGE = 2000


@dataclass
class Result:
    """How a test has gone so far."""

    id: str
    file: str
    kind: str = "test"
    outcome: str = "passed"
    line: int = 0
    message: str = ""

    def fail(self, message: str, line: int = 0) -> None:
        if self.outcome != "failed":
            self.outcome = "failed"
            self.message = message.strip().partition("\n")[0][:_LONGEST_MESSAGE]
            self.line = line

    def skip(self) -> None:
        if self.outcome == "passed":
            self.outcome = "skipped"


@dataclass
class Attempt:
    """One run of a test."""

    result: Result
    is_repeat: bool
    sites: set[Site] = field(default_factory=set)
    started: float = field(default_factory=monotonic)
    # This is the time that went into fixtures, which another test pays when this one is not run.
    overhead: float = 0


class Session:
    """The Go package `recorder` describes the request and the events."""

    def __init__(self, directory: str) -> None:
        with open(join(directory, "request.json"), encoding="utf-8") as file:
            request = json.load(file)
        self.top: str = request["top"]
        self.keep_going: bool = request["keep_going"]
        self.is_partial: bool = request["partial"]
        self.repeat = set(request["repeat"] or ())
        self._files: set[str] | None = None if request["files"] is None else set(request["files"])
        self._directories = {parent for file in self._files or () for parent in _parents(file)}
        self._skip = set(request["skip"] or ())
        self._imports: list[str] = request["imports"] or []
        self._compiles: list[str] = request["compiles"] or []

        # Once a result is seen to be cached, all the tests will run, so the rest of a selection need not.
        self.is_moot = False
        self._pid = getpid()
        self._started = monotonic()
        self._working_directory = os.getcwd()
        self._output = os.open(join(directory, f"{self._pid}.events"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._numbers: dict[Site, int] = {}
        self._shared_sizes: dict[str, int] = {}
        self._is_loading = False
        self._first_counts: Counter[Site] = Counter()
        self._random = random.getstate()
        self.reach = Reach(self.top, request["watched"] or {}) if request["record"] else None

    @staticmethod
    def open() -> Session | None:
        """Return None in a process that a test has started. A worker of xdist is the owner's child, and takes part."""
        owner = os.environ.get(_OWNER) or str(getpid())
        os.environ[_OWNER] = owner
        is_worker = "PYTEST_XDIST_WORKER" in os.environ and owner == str(os.getppid())
        return Session(os.environ[_DIRECTORY]) if owner == str(getpid()) or is_worker else None

    def is_forked(self) -> bool:
        return getpid() != self._pid

    def relative(self, path: object) -> str:
        """Return the project's name for a path, or "" for one outside it."""
        name = relpath(realpath(str(path)), self.top)
        return "" if name.split("/")[0] == ".." else name

    def wants_path(self, name: str) -> bool:
        """Report whether a file or a directory may hold a wanted test."""
        if self._files is None or not name or name in self._directories:
            return True
        return name in self._files or any(parent in self._files for parent in _parents(name))

    def wants(self, test: Result) -> bool:
        return test.id not in self._skip and self.wants_path(test.file)

    def switch(self, context: set[Site] | None) -> set[Site] | None:
        return self.reach.switch(context) if self.reach else None

    def collected(self, tests: list[Result]) -> None:
        listed = [{"id": test.id, "file": test.file} for test in tests if test.kind == "test"]
        self._send("collected", tests=listed, overhead=monotonic() - self._started)

    def start(self, test: Result, is_repeat: bool) -> Attempt:
        self._send("start", **asdict(test), repeat=is_repeat)
        if is_repeat:
            random.setstate(self._random)  # so that chance does not change the counts
        elif test.id in self.repeat:
            self._random = random.getstate()
        if self.reach:
            self._first_counts = self.reach.counts
            self.reach.counts = Counter()
        attempt = Attempt(Result(test.id, test.file, test.kind), is_repeat)
        self.switch(attempt.sites)
        return attempt

    def end(self, attempt: Attempt) -> None:
        self.switch(None)
        # What a test does less often the second time has left its result somewhere, where other tests can find it.
        is_cached = attempt.is_repeat and self.reach is not None and bool(self._first_counts - self.reach.counts)
        self.is_moot = self.is_moot or is_cached
        self._send(
            "end",
            **asdict(attempt.result),
            repeat=attempt.is_repeat,
            cached=is_cached,
            seconds=monotonic() - attempt.started,
            overhead=attempt.overhead,
            reach=attempt.sites,
        )

    def report(self, result: Result, sites: set[Site] | None = None) -> None:
        """Tell of a failure outside any test, or add to what is known of a test that has ended."""
        self._send("end", **asdict(result), reach=sites or ())

    def fail(self, result: Result, error: BaseException) -> None:
        """Give a result the message of an exception, and the last line of the result's own file that it passed."""
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if self.relative(frame.f_code.co_filename) == result.file]
        if isinstance(error, SyntaxError) and error.lineno and self.relative(error.filename) == result.file:
            lines.append(error.lineno)
        described = traceback.format_exception_only(type(error), error)
        result.fail(next(text for text in described if not text.startswith(" ")), lines[-1] if lines else 0)

    def module_result(self, file: str, kind: str) -> Result:
        return Result(relpath(join(self.top, file), self._working_directory), file, kind)

    def finish(self, *, runs_tests: bool = True) -> None:
        """Load the changed modules that no test has loaded, and say that the runner came to its end."""
        self._send("shared")
        self._is_loading = True  # What is loaded from here on is no part of the suite.
        for file in [*self._imports, *self._compiles] if runs_tests else []:
            path = join(self.top, file)
            if exists(path):
                result = self.module_result(file, "import")
                self._send("start", **asdict(result))
                self._load(path, result)
                self.report(result)
        self._send("finish")

    def _load(self, path: str, result: Result) -> None:
        try:
            with open(path, "rb") as source:
                compile(source.read(), path, "exec", dont_inherit=True)
            if result.file in self._imports:
                _import_file(path)
        except BaseException as error:  # noqa: BLE001 - Even an exit is a failure to import.
            if type(error).__name__ not in ("Skipped", "SkipTest"):
                traceback.print_exc()
                self.fail(result, error)

    def _send(self, event: str, reach: Iterable[Site] = (), **fields: object) -> None:
        if self.is_forked():
            return
        new: list[dict[str, object]] = []

        def numbers(reached: Iterable[Site]) -> list[int]:
            sites = list(reached)  # Other threads may still add to them.
            for site in sites:
                if site not in self._numbers:
                    self._numbers[site] = len(self._numbers)
                    new.append(site._asdict())
            return [self._numbers[site] for site in sites]

        shared = list(self.reach.shared.items()) if self.reach and not self._is_loading else []
        grown = {file: numbers(sites) for file, sites in shared if len(sites) != self._shared_sizes.get(file, 0)}
        self._shared_sizes.update((file, len(sites)) for file, sites in grown.items())
        fields.update(reach=numbers(reach), shared=grown)
        write(self._output, _encode({"event": event, "sites": new, **fields}).encode() + b"\n")


_encode = json.JSONEncoder().encode


def _parents(name: str) -> list[str]:
    parts = name.split("/")
    return [".", *("/".join(parts[:count]) for count in range(1, len(parts)))]


def _import_file(path: str) -> None:
    """Import a file under the name that its packages give it, unless it is loaded already."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    if path in files:
        return
    root = dirname(path)
    while exists(join(root, "__init__.py")):
        root = dirname(root)
    # A directory without __init__.py may be a namespace package below an entry of the path.
    entries = [realpath(entry) for entry in sys.path]
    above = [entry for entry in entries if join(root, "").startswith(join(entry, ""))]
    sys.path.append(root)
    name = relpath(path, max(above, key=len, default=root)).removesuffix(".py").removesuffix("/__init__")
    importlib.import_module(name.replace("/", "."))
