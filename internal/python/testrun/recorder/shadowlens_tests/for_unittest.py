"""Runs unittest or manage.py with the recorder: `python -m shadowlens_tests.for_unittest manage.py test`.

Django's runner, like any other that builds on unittest, ends in one call of TestSuite.run. That is where this steps in.
"""

from __future__ import annotations

import copy
import re
import runpy
import sys
import unittest
from collections.abc import Callable, Iterator
from os.path import abspath, dirname, exists, join
from time import monotonic
from typing import Any

from .reach import Site
from .session import Attempt, Result, Session


class RecordedSuite(unittest.TestSuite):
    """A flat suite that tells the session of each test, as unittest's own loop takes them one by one."""

    _cleanup = False

    def __init__(self, session: Session, tests: list[Any], result: unittest.TestResult) -> None:
        super().__init__()
        self._session = session
        self._tests_to_run = tests
        self._attempt: Attempt | None = None
        self._previous: Result | None = None
        self._has_started = False
        # Before a test starts, unittest tears down the last class and module, and sets up the next.
        self._before_start: set[Site] = set()
        # The tests of a class or a module whose set-up fails or skips never start, and share its outcome.
        self._set_up = Result("", "")
        self._listen(result)

    def __iter__(self) -> Iterator[Any]:
        wider: dict[object, set[Site]] = {}
        for test in self._tests_to_run:
            if self._session.is_moot:
                break
            described = describe(self._session, test)
            copies = [test, copy.copy(test)] if described.id in self._session.repeat else [test]
            for index, one in enumerate(copies):
                attempt = self._begin(described, is_repeat=index > 0)
                yield one
                self._session.switch(None)
                for owner in (type(test).__module__, type(test)):
                    attempt.sites |= wider.setdefault(owner, self._before_start)
                if self._previous and wider[type(test)] is self._before_start:
                    self._session.report(self._previous, self._before_start)
                self._end(attempt)
        self._before_start = set()
        self._session.switch(self._before_start)

    def finish(self) -> None:
        self._session.switch(None)
        if self._previous:
            self._session.report(self._previous, self._before_start)
        self._session.finish()

    def _begin(self, test: Result, is_repeat: bool) -> Attempt:
        self._attempt = self._session.start(test, is_repeat)
        self._has_started = False
        self._before_start = set()
        self._session.switch(self._before_start)
        return self._attempt

    def _end(self, attempt: Attempt) -> None:
        attempt.sites |= self._before_start
        if not self._has_started and attempt.result.outcome == "passed":
            attempt.result.outcome = self._set_up.outcome
            attempt.result.message = self._set_up.message
            attempt.result.line = self._set_up.line
        self._session.end(attempt)
        self._previous = Result(attempt.result.id, attempt.result.file, attempt.result.kind)
        self._attempt = None

    def _listen(self, result: unittest.TestResult) -> None:
        def ignore(*_: object) -> None:
            pass

        listeners: dict[str, Callable[..., None]] = {
            "startTest": self._on_start,
            "addError": self._on_failure,
            "addFailure": self._on_failure,
            "addSubTest": lambda test, _subtest, error: self._on_failure(test, error) if error else None,
            "addUnexpectedSuccess": lambda test: self._result_of(test).fail("unexpected success"),
            "addSkip": lambda test, _reason: self._result_of(test).skip(),
            **dict.fromkeys(("stopTest", "addSuccess", "addExpectedFailure"), ignore),
        }
        for name, listener in listeners.items():
            setattr(result, name, self._tee(listener, getattr(result, name)))

    def _tee(self, listener: Callable[..., None], original: Callable[..., None]) -> Callable[..., None]:
        def both(*arguments: object) -> None:
            listener(*arguments)
            if not (self._attempt and self._attempt.is_repeat):
                original(*arguments)

        return both

    def _on_start(self, _test: object) -> None:
        if self._attempt:
            self._has_started = True
            self._attempt.overhead = monotonic() - self._attempt.started
            self._session.switch(self._attempt.sites)

    def _result_of(self, test: Any) -> Result:
        if self._attempt and isinstance(test, unittest.TestCase):
            return self._attempt.result
        if self._attempt and test.id().startswith("setUp"):
            self._set_up = Result("", self._attempt.result.file)
            return self._set_up
        return self._previous or Result("", "")

    def _on_failure(self, test: Any, error: tuple[type, BaseException, object]) -> None:
        result = self._result_of(test)
        if result.kind == "module":  # The loader has made the traceback part of the message.
            text = str(error[1]).strip()
            lines = re.findall(rf'{re.escape(result.file)}", line (\d+)', text)
            result.fail(text.rpartition("\n")[2], int(lines[-1]) if lines else 0)
        else:
            self._session.fail(result, error[1])


def describe(session: Session, test: Any) -> Result:
    if type(test).__module__ == "unittest.loader":  # It stands for a module that failed to import, or skipped itself.
        stem = test._testMethodName.replace(".", "/")
        paths = (join(entry, stem + ending) for entry in sys.path for ending in (".py", "/__init__.py"))
        path = next(filter(exists, paths), None)
        return session.module_result(session.relative(path), "module") if path else Result(test.id(), "", "run")
    doctest = getattr(test, "_dt_test", None)
    path = doctest.filename if doctest else getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return Result(test.id(), session.relative(path) if path else "")


def flatten(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from flatten(member)
    else:
        yield suite


def step_in(session: Session) -> None:
    suite_class: Any = unittest.TestSuite
    loader_class: Any = unittest.TestLoader
    original_run = suite_class.run
    original_match = loader_class._match_path

    def match_path(loader: object, name: str, path: str, pattern: str) -> bool:
        return original_match(loader, name, path, pattern) and session.wants_path(session.relative(path))

    def run(suite: unittest.TestSuite, result: unittest.TestResult, debug: bool = False) -> object:
        # A test may load and run suites of its own.
        suite_class.run = original_run
        loader_class._match_path = original_match
        if session.is_forked():
            return original_run(suite, result, debug)
        if session.keep_going:
            result.failfast = False
        tests = list(flatten(suite))
        described = [describe(session, test) for test in tests]
        session.collected(described)
        recorded = RecordedSuite(session, [test for test, name in zip(tests, described) if session.wants(name)], result)
        recorded.run(result, debug)
        recorded.finish()
        return result

    suite_class.run = run
    loader_class._match_path = match_path


def main() -> None:
    session = Session.open()
    if session:
        step_in(session)
    del sys.argv[0]
    if sys.argv[0] == "unittest":
        runpy.run_module("unittest", run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = dirname(abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
