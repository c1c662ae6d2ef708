"""`pytest --clarify`: a finding fails the test that caused it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Generator
from typing import Any

import pytest

from clarify_cl.attendant import Attendant, ClarifyError

PLUGIN = "clarify-session"


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "check OpenCL calls and kernels, with the options of `clarify run` that CLARIFY_OPTIONS holds"
    parser.getgroup("clarify").addoption("--clarify", action="store_true", help=text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may make the first OpenCL call."""
    if early_config.known_args_namespace.clarify:
        start(early_config)


def pytest_configure(config: pytest.Config) -> None:
    """A worker of xdist may learn its options only now."""
    if config.getoption("clarify") and not config.pluginmanager.has_plugin(PLUGIN):
        start(config)


def start(config: pytest.Config) -> None:
    try:
        attendant = Attendant(shlex.split(os.environ.get("CLARIFY_OPTIONS", "")))
    except ClarifyError as error:
        raise pytest.UsageError(f"--clarify: {error}") from None
    config.pluginmanager.register(Session(attendant), PLUGIN)


class Session:
    def __init__(self, attendant: Attendant) -> None:
        self.attendant = attendant
        self.launches = 0
        # What has failed no test.
        self.remarks: list[str] = []
        self.fails = False

    def take_outside_tests(self) -> None:
        news = self.attendant.news()
        self.remarks += [news.text] if news.text else []
        self.fails |= news.fails

    def pytest_collection_finish(self) -> None:
        self.take_outside_tests()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        news = self.attendant.news()
        if news.fails and not report.failed and not hasattr(report, "wasxfail"):
            report.outcome, report.longrepr = "failed", news.text
        elif news.text and report.failed:
            report.sections.append(("Clarify", news.text))
        elif news.text:
            self.remarks.append(f"{item.nodeid}\n{news.text}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.take_outside_tests()
        self.launches += self.attendant.news().launches
        output = getattr(session.config, "workeroutput", None)
        if output is not None:
            output["clarify"] = (self.launches, self.remarks, self.fails)
        elif self.fails and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:  # noqa: ANN401
        launches, remarks, fails = getattr(node, "workeroutput", {}).get("clarify", (0, [], False))
        self.launches += launches
        self.remarks += [remark for remark in remarks if remark not in self.remarks]
        self.fails |= fails

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:  # noqa: ANN401
        terminalreporter.section("Clarify")
        for remark in self.remarks:
            terminalreporter.line(remark + "\n")
        terminalreporter.line(f"kernel launches checked: {self.launches}")
