"""Notes what the running code reaches in the project: functions, files, directories, variables and processes."""

from __future__ import annotations

import importlib
import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from opcode import opmap
from os import getcwd
from os.path import join, realpath
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from .calls import Listener, functions_in


class Site(NamedTuple):
    """One thing that can be reached. The Go package `record` describes the kinds."""

    kind: str
    name: str = ""
    line: int = 0


UNKNOWN = Site("unknown")
START_UP = ""

_PROCESS_EVENTS = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.posix_spawn",
    "os.spawn",
    "os.fork",
    "os.forkpty",
)
# These read sources and list directories to load or to show code, which tells nothing about a test.
_MACHINERY = (
    "_frozen_importlib",
    "importlib._bootstrap",
    "importlib.metadata",
    "importlib_metadata",
    "pkg_resources",
    "_pytest",
    "hypothesis.internal.constants_ast",
    "unittest.loader",
    "traceback",
    "warnings",
    "_py_warnings",
)
_IMPORT_SYSTEM = ("_frozen_importlib", "importlib._bootstrap", "_pytest.assertion", __name__)
# These import a module by name only to reach a name that the project's own source spells out.
_RESOLVERS = ("pkgutil", "unittest.", "mock.", "_pytest.")


class Reach:
    """Credits each site to the current context: a test, a fixture, a file's collection, or the start-up.

    What runs while a module is imported lasts beyond any test, so it goes to that module's entry in `shared`.
    """

    def __init__(self, top: str, watched: dict[str, list[list[int]]]) -> None:
        self.shared: dict[str, set[Site]] = {START_UP: set()}
        # This counts each time that a watched function, file or directory is reached.
        self.counts: Counter[Site] = Counter()
        self._top = join(top, "")
        self._watched = watched
        self._context = self.shared[START_UP]
        self._in_test = False
        self._has_imported = False
        self._files: dict[str, str] = {}
        self._functions: dict[tuple[str, int], tuple[Site, bool]] = {}
        self._processes = repr(itertools.count(1))
        self._listener = Listener(self._on_call)
        self._note_loaded_modules()
        self._audit()
        self._wrap_import_module()
        self._wrap_environ()

    def switch(self, context: set[Site] | None) -> set[Site] | None:
        """Credit a test's or a fixture's context from now on, or with None the start-up. Return the previous one."""
        previous = self._context if self._in_test else None
        if self._listener.reclaim() or (self._in_test and self._uses_multiprocessing()):
            self._context.add(UNKNOWN)
        self._in_test = context is not None
        self._context = self.shared[START_UP] if context is None else context
        self._has_imported = any(self._importers())
        self._listener.rearm()
        return previous

    def collect(self, file: str) -> None:
        """Credit what the runner does to find a file's tests to that file."""
        self.switch(None)
        self._context = self.shared.setdefault(file, set())

    def hand_over(self, module: ModuleType) -> None:
        """Note that a library holds a module, and may read any of its names."""
        file = self._file(getattr(module, "__file__", None) or "")
        if file:
            self.shared[START_UP].add(Site("handed", file))

    def _note_loaded_modules(self) -> None:
        """Credit the start-up with the whole text of each module that came before the recorder, as a plugin may."""
        for module in list(sys.modules.values()):
            path = getattr(module, "__dict__", {}).get("__file__") or ""
            if path.endswith(".py") and not path.startswith((sys.prefix, sys.base_prefix)) and (file := self._file(path)):
                self.shared[START_UP] |= {Site("module", file), Site("file", file)}

    def _relative(self, path: str) -> str:
        real = realpath(join(getcwd(), path))
        if not join(real, "").startswith(self._top) or "/site-packages/" in real[len(self._top) - 1 :]:
            return ""
        return real[len(self._top) :] or "."

    def _file(self, filename: str) -> str:
        """Return the project's name for the file of some code, or "" if it is not the project's."""
        if filename not in self._files:
            self._files[filename] = self._relative(filename) if filename and filename[0] != "<" else ""
        return self._files[filename]

    def _importers(self) -> Iterator[str]:
        for frame in _frames():
            if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
                yield self._file(frame.f_code.co_filename)

    def _credit(self, site: Site) -> None:
        importer = next(filter(None, self._importers()), "") if self._has_imported else ""
        if importer:
            self.shared.setdefault(importer, set()).add(site)
        if self._in_test or not importer:
            self._context.add(site)

    def _on_call(self, code: CodeType) -> bool:
        key = (code.co_filename, code.co_firstlineno)
        if key not in self._functions:
            site = Site("function", self._file(code.co_filename), code.co_firstlineno)
            spans = self._watched.get(site.name, [])
            self._functions[key] = (site, any(first <= site.line <= last for first, last in spans))
        site, is_watched = self._functions[key]
        if not is_watched or not self._in_test:
            self._credit(site)
            return False
        if site not in self._context:
            self._credit(site)
        self.counts[site] += 1
        return True

    def _audit(self) -> None:
        handlers: dict[str, Callable[[tuple[Any, ...]], None]] = {
            "exec": self._on_exec,
            "open": self._on_open,
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            **dict.fromkeys(_PROCESS_EVENTS, self._on_process),
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                try:
                    handlers[event](arguments)
                except Exception:  # noqa: BLE001 - A test may have mocked anything, and must not fail for our sake.
                    self._context.add(UNKNOWN)

        sys.addaudithook(hook)

    def _on_exec(self, arguments: tuple[Any, ...]) -> None:
        code = arguments[0]
        file = self._file(code.co_filename) if isinstance(code, CodeType) else ""
        if not file.endswith(".py"):
            return
        self.shared[START_UP].add(Site("module", file))
        if self._in_test:
            self._context.add(Site("module", file))
        if not self._is_import() or self._is_import_by_name():
            self.shared[START_UP].add(Site("handed", file))
        self._has_imported = True
        self._listener.follow(code, functions_in(code))
        self._listener.rearm()

    def _is_import(self) -> bool:
        """Tell the import system from a loader that somebody drives by hand."""
        for frame in _frames():
            if frame.f_code.co_name == "_load_unlocked":
                return True
            if not _module_of(frame).startswith((*_MACHINERY, __name__)):
                break
        return False

    def _is_import_by_name(self) -> bool:
        """Tell a call of __import__, as in Flask's `config.from_object`, from an import statement."""
        caller = next(frame for frame in _frames() if not _module_of(frame).startswith(_IMPORT_SYSTEM))
        if _module_of(caller).startswith(("importlib", "runpy", *_RESOLVERS)):
            return False
        return caller.f_code.co_code[caller.f_lasti] != opmap["IMPORT_NAME"]

    def _on_open(self, arguments: tuple[Any, ...]) -> None:
        path, _mode, flags = arguments
        if not isinstance(path, int) and not flags & os.O_WRONLY:
            path = os.fsdecode(path)
            if ".pyc" not in path and not (path.endswith(".py") and self._is_machinery()):
                self._on_path("file", path)

    def _on_listing(self, arguments: tuple[Any, ...]) -> None:
        path = arguments[0]
        if not isinstance(path, int) and not self._is_machinery():
            self._on_path("directory", os.fsdecode(path or "."))

    def _on_path(self, kind: str, path: str) -> None:
        site = Site(kind, self._relative(path))
        if site.name:
            self._credit(site)
            if site.name in self._watched and not site.name.endswith(".py"):
                self.counts[site] += 1

    def _is_machinery(self) -> bool:
        for frame in _frames():
            if _module_of(frame).startswith(_MACHINERY):
                return True
            if self._file(frame.f_code.co_filename) or "/site-packages/" in frame.f_code.co_filename:
                break
        return False

    def _on_process(self, arguments: tuple[Any, ...]) -> None:
        # Outside tests, libraries start helpers such as ldconfig and git, and xdist starts its workers.
        may_be_python = not arguments or "python" in repr(arguments[:2])
        if may_be_python and any(self._owns(frame) and _module_of(frame) != "__main__" for frame in _frames()):
            self._credit(UNKNOWN)
        elif self._in_test:
            self._context.add(UNKNOWN)

    def _uses_multiprocessing(self) -> bool:
        """Report whether a worker was made since the last call, or is alive. Spawning one raises no audit event."""
        module = sys.modules.get("multiprocessing.process")
        if module is None:
            return False
        previous = self._processes
        self._processes = repr(getattr(module, "_process_counter", None))
        return self._processes != previous or any(child.is_alive() for child in list(getattr(module, "_children", ())))

    def _wrap_import_module(self) -> None:
        original = importlib.import_module

        def import_module(name: str, package: str | None = None) -> ModuleType:
            module = original(name, package)
            if not _module_of(sys._getframe(1)).startswith(_RESOLVERS):
                self.hand_over(module)
            return module

        importlib.import_module = import_module

    def _wrap_environ(self) -> None:
        environ: Any = type(os.environ)
        original = environ.__getitem__

        def get_item(mapping: object, key: object) -> object:
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_code.co_name in ("get", "getenv", "__contains__") and not self._owns(frame):
                frame = frame.f_back
            if frame and isinstance(key, str) and self._owns(frame):
                self._credit(Site("variable", key))
            return original(mapping, key)

        environ.__getitem__ = get_item

    def _owns(self, frame: FrameType) -> bool:
        return bool(self._files.get(frame.f_code.co_filename))


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
