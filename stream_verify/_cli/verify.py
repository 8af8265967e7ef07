"""`stream-verify verify`"""

from __future__ import annotations

from argparse import Namespace

from stream_verify._cli.arguments import condition_values
from stream_verify._cli.terminal import ProgressBar, show_result
from stream_verify._core.findings import crash_finding
from stream_verify._core.limits import MIB
from stream_verify._core.result import Result
from stream_verify._core.urls import without_secrets
from stream_verify._engine.api import settings_from, verify_with
from stream_verify._engine.handoff import result_of_error
from stream_verify._io.threads import usable_cpus


def run(options: Namespace) -> int:
    report_files = None
    try:
        if (options.markdown, options.junit) != (None, None):
            from stream_verify._cli.report_files import checked_report_files

            report_files = checked_report_files(options, [options.path])
        result = _verify(options)
        if report_files:
            report_files.write_result(result)
    except Exception as error:
        result = result_of_error(without_secrets(options.path), crash_finding(error))
        if report_files:
            report_files.write_failure(result)
    show_result(result, as_json=options.json, annotate=options.github)
    return result.exit_code


def _verify(options: Namespace) -> Result:
    threads = options.jobs or usable_cpus()
    values = condition_values(options)
    settings = settings_from(
        values, options.policy, options.against, threads, options.max_findings, options.follow_links
    )
    bar = ProgressBar("MiB")
    try:
        watched = settings._replace(progress=lambda done, total: bar.show(done // MIB, total // MIB))
        return verify_with(options.path, watched)
    finally:
        bar.clear()
