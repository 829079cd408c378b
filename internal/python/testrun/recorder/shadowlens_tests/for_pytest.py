"""The plugin for pytest. It is loaded with -p, which comes before all other plugins and any conftest."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import pytest

from .reach import Site
from .session import Attempt, Result, Session

# The old style of wrapper is the one that every version of pytest knows.
Wrapper = Generator[None, Any, None]

# Pytest parses the source of every frame that it shows, which can take many times as long as the test.
# So only the first failures are shown in its style, and the rest in Python's own.
_STYLED_FAILURES = 10

_session = Session.open()


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    global _session
    if _session:
        pluginmanager.register(Plugin(_session), "shadowlens-recorder")
    _session = None


@dataclass
class Fixture:
    """A fixture that outlives a test."""

    sites: set[Site] = field(default_factory=set)
    # This holds the file of each test that has used it since it was last set up, by the test's id.
    users: dict[str, str] = field(default_factory=dict)


class Plugin:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._attempt: Attempt | None = None
        self._is_repeat = False
        self._failures = 0
        self._fixtures: dict[tuple[str, str], Fixture] = {}
        # This holds what is to be added to some tests' results, once the running test has ended.
        self._additions: list[tuple[Result, set[Site]]] = []
        self._files: dict[object, str] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        if self._session.keep_going:
            early_config.known_args_namespace.no_cov = True  # Some of the tests cannot meet a minimum of coverage.
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure" and error:
            result = self._session.module_result(self._session.relative(getattr(error, "path", "")), "run")
            self._session.fail(result, error.__cause__ or error)
            self._session.report(result)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        options = vars(config.option)
        if self._session.keep_going:
            options.update(maxfail=0, continue_on_collection_errors=True, lf=False, stepwise=False)
            if options.get("tbstyle") == "auto":
                options["tbstyle"] = "short"
        if self._session.is_partial and "numprocesses" in options:
            options.update(numprocesses=0, dist="no", tx=[])  # Workers would cost more than they save.
        yield

    def pytest_plugin_registered(self, plugin: object) -> None:
        if self._session.reach and isinstance(plugin, ModuleType):
            self._session.reach.hand_over(plugin)

    def _file(self, path: object) -> str:
        if path not in self._files:
            self._files[path] = self._session.relative(path)
        return self._files[path]

    def _test(self, node: Any, kind: str = "test") -> Result:
        return Result(node.nodeid, self._file(getattr(node, "path", None) or node.fspath), kind)

    if hasattr(pytest, "version_tuple"):  # Before pytest 7 the argument has another name, and all files are collected.

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path: object) -> bool | None:
            return None if self._session.wants_path(self._file(collection_path)) else True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        in_file = any(isinstance(node, pytest.File) and not isinstance(node, pytest.Package) for node in collector.listchain())
        result = self._test(collector, "module" if in_file else "run")
        if self._session.reach and in_file:
            self._session.reach.collect(result.file)
        report = (yield).get_result()
        self._session.switch(None)
        if report.failed:
            excinfo = getattr(getattr(report, "call", None), "excinfo", None)
            if excinfo:
                is_wrapped = isinstance(excinfo.value, collector.CollectError)
                self._session.fail(result, (is_wrapped and excinfo.value.__cause__) or excinfo.value)
            result.fail(report.longreprtext)
            self._session.report(result)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Wrapper:
        yield  # The project's own hooks and options choose first.
        tests = [self._test(item) for item in items]
        self._session.collected(tests)
        wanted = [self._session.wants(test) for test in tests]
        config.hook.pytest_deselected(items=[item for item, is_wanted in zip(items, wanted) if not is_wanted])
        items[:] = [item for item, is_wanted in zip(items, wanted) if is_wanted]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if not self._session.repeat:
            return None
        run = session.config.hook.pytest_runtest_protocol
        for item, following in zip(session.items, [*session.items[1:], None]):
            if item.nodeid in self._session.repeat:
                run(item=item, nextitem=item.parent)  # That tears down the test's own fixtures, and no others.
                self._is_repeat = True
            run(item=item, nextitem=following)
            self._is_repeat = False
            if self._session.is_moot:
                break
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        attempt = self._session.start(self._test(item), self._is_repeat)
        self._attempt = attempt
        outcome = yield
        self._attempt = None
        if outcome.excinfo:
            self._session.fail(attempt.result, outcome.excinfo[1])
        self._session.end(attempt)
        for result, sites in self._additions:
            self._session.report(result, sites)
        self._additions.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function" or not self._session.reach:
            yield
            return
        fixture = self._fixtures.setdefault((fixturedef.baseid, fixturedef.argname), Fixture())
        # The finalizer that is added last runs first, so these two steps enclose the fixture's own teardown.
        teardown = self._follow_teardown(fixture)
        fixturedef.addfinalizer(lambda: next(teardown, None))
        outer = self._session.switch(fixture.sites)
        yield
        self._session.switch(outer)
        fixturedef.addfinalizer(lambda: next(teardown, None))
        if outer is not None:
            outer |= fixture.sites

    def _follow_teardown(self, fixture: Fixture) -> Generator[None, None, None]:
        """Credit a teardown to the fixture's users. The test after which it runs may not be one of them."""
        sites: set[Site] = set()
        outer = self._session.switch(sites)
        yield
        self._session.switch(outer)
        sites -= fixture.sites
        if sites:
            self._additions += [(Result(test, file), sites) for test, file in fixture.users.items()]
        fixture.users.clear()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Wrapper:
        options = item.config.option
        style = getattr(options, "tbstyle", "auto")  # The terminal plugin, which adds it, can be turned off.
        has_shown_enough = self._session.keep_going and self._failures >= _STYLED_FAILURES
        if style in ("auto", "long", "short") and (has_shown_enough or self._is_repeat):
            options.tbstyle = "native"
        report = (yield).get_result()
        options.tbstyle = style
        if report.failed and not self._is_repeat:
            self._failures += 1
        if self._attempt is None:
            return
        # The request's own list also has the fixtures that the test asked for as it ran.
        for used in getattr(getattr(item, "_request", None), "_fixture_defs", {}).values():
            if fixture := self._fixtures.get((used.baseid, used.argname)):
                self._attempt.sites |= fixture.sites
                fixture.users[item.nodeid] = self._attempt.result.file
        if report.failed and call.excinfo:
            described = Result(report.nodeid, self._attempt.result.file)
            self._session.fail(described, call.excinfo.value)
            if call.excinfo.exconly(tryshort=True).startswith("assert "):  # Pytest prints such a one without its type.
                described.message = described.message.removeprefix("AssertionError: ")
            report.shadowlens_failure = [described.message, described.line]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._attempt is None:
            return
        # A plugin that retries has by now taken back the failures that do not count.
        if report.failed:
            self._attempt.result.fail(*getattr(report, "shadowlens_failure", [report.longreprtext]))
        elif report.skipped:
            self._attempt.result.skip()
        if report.when != "call":
            self._attempt.overhead += report.duration
        if self._is_repeat:
            if report.failed and report.when == "teardown":  # The first run left the wider fixtures standing.
                self._additions.append((self._attempt.result, set()))
            report.outcome = "passed"

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self) -> tuple[str, str, str] | None:
        """Keep a repeat out of pytest's own output."""
        return ("", "", "") if self._is_repeat and self._attempt else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._session.finish(runs_tests=not session.config.pluginmanager.has_plugin("dsession"))
