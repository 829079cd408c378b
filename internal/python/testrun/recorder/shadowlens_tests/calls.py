"""Two ways to learn of a function's first call: sys.monitoring from Python 3.12 on, and a trace function before."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable
from types import CodeType, FrameType
from typing import Any

# An OnCall returns whether it also wants the function's later calls.
OnCall = Callable[[CodeType], bool]


class Tracer:
    """Hears every call, and passes on those that are wanted. It makes tests about three times slower."""

    def __init__(self, on_call: OnCall) -> None:
        self._on_call = on_call
        self._files: set[str] = set()
        self._heard: set[tuple[str, int]] = set()
        self._trace = self._on_event  # one bound method, so that `is` can recognize it
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def follow(self, module: CodeType, _functions: Iterable[CodeType]) -> None:
        self._files.add(module.co_filename)

    def rearm(self) -> None:
        self._heard.clear()

    def reclaim(self) -> bool:
        """Take the place back from any other trace function, and return whether one had taken it."""
        was_lost = sys.gettrace() is not self._trace
        sys.settrace(self._trace)
        return was_lost

    def _on_event(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files:
            return None
        if code.co_name == "<module>":
            frame.f_trace_lines = False
            return self._on_module_event
        key = (code.co_filename, code.co_firstlineno)
        if key not in self._heard and is_function(code) and not self._on_call(code):
            self._heard.add(key)
        return None

    def _on_module_event(self, _frame: FrameType, _event: str, _argument: object) -> Any:
        self.rearm()
        return self._on_module_event


if sys.version_info >= (3, 12):

    class Monitor:
        """Hears only the project's functions, each of which falls silent after its first call."""

        # Coverage, debuggers and profilers have the numbers below this one.
        _TOOL = 4
        _CALLS = sys.monitoring.events.PY_START | sys.monitoring.events.PY_RESUME

        def __init__(self, on_call: OnCall) -> None:
            self._on_call = on_call
            self._silent: list[CodeType] = []
            events = sys.monitoring.events
            sys.monitoring.use_tool_id(self._TOOL, "shadowlens")
            sys.monitoring.register_callback(self._TOOL, events.PY_START, self._on_start)
            sys.monitoring.register_callback(self._TOOL, events.PY_RESUME, self._on_start)
            sys.monitoring.register_callback(self._TOOL, events.PY_RETURN, lambda *_: self.rearm())

        def follow(self, module: CodeType, functions: Iterable[CodeType]) -> None:
            sys.monitoring.set_local_events(self._TOOL, module, sys.monitoring.events.PY_RETURN)
            for function in functions:
                sys.monitoring.set_local_events(self._TOOL, function, self._CALLS)

        def rearm(self) -> None:
            # restart_events would be slower, and would disturb the other tools.
            while self._silent:
                code = self._silent.pop()
                sys.monitoring.set_local_events(self._TOOL, code, 0)
                sys.monitoring.set_local_events(self._TOOL, code, self._CALLS)

        def reclaim(self) -> bool:
            return False

        def _on_start(self, code: CodeType, _offset: int) -> object:
            if self._on_call(code):
                return None
            self._silent.append(code)
            return sys.monitoring.DISABLE

    Listener = Monitor
else:
    Listener = Tracer

_CO_OPTIMIZED = 0x1


def is_function(code: CodeType) -> bool:
    """Tell a function from the body of a class, and from the helpers that evaluate a definition's types."""
    is_helper = code.co_name == "__annotate__" or code.co_name.startswith("<generic parameters")
    return bool(code.co_flags & _CO_OPTIMIZED) and not is_helper


def functions_in(code: CodeType) -> Iterable[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            if is_function(constant):
                yield constant
            yield from functions_in(constant)
