"""The action's comment, against a stand-in for GitHub's API on the loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from stream_verify._cli.comment import comment
from tests.evidence import needs
from tests.reports.test_action import STEPS

BOT = {"login": "github-actions[bot]", "type": "Bot"}
ISSUES = "/repos/acme/evals/issues"


class Api(BaseHTTPRequestHandler):
    def answer(self):
        server, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        status, reply = 200, {}
        if self.headers["Authorization"] != "Bearer hunter2":
            status = 401
        elif url.path == "/user":
            status, reply = 403 if server.user is BOT else 200, server.user
        elif (self.command, url.path) == ("GET", f"{ISSUES}/7/comments"):
            size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
            reply = server.comments[(page - 1) * size : page * size]
        elif len(body["body"]) > 65_536:
            status = 422
        elif (self.command, url.path) == ("POST", f"{ISSUES}/7/comments"):
            server.comments.append({"id": len(server.comments), "user": server.user, **body})
        else:
            assert self.command == "PATCH"
            server.comments[int(url.path.removeprefix(f"{ISSUES}/comments/"))].update(body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(server.garbled or json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def api(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    (tmp_path / "event.json").write_text('{"pull_request": {"number": 7}}')
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.comments, server.user, server.garbled = [], BOT, b""
        server.variables = {
            "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
            "GITHUB_REPOSITORY": "acme/evals",
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "TOKEN": "hunter2",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def post(api, tmp_path):
    def post(report, **variables):
        (tmp_path / "report.md").write_text(report)
        return comment(tmp_path / "report.md", api.variables | variables)

    return post


def reports(api):
    return [each["body"].partition("\n")[2] for each in api.comments]


@pytest.mark.parametrize("user", [BOT, {"login": "release", "type": "User"}])
def test_it_updates_its_own_comment_and_no_other(api, post, user):
    api.user = user
    api.comments += ({"id": number, "user": None, "body": ""} for number in range(150))
    post("first")
    api.comments.append(api.comments[-1] | {"id": 151, "user": {"login": "other", "type": "User"}})
    assert not post("second").startswith("::")
    assert reports(api)[150:] == ["second", "first"]


def test_each_use_of_the_action_has_its_own_comment(api, post):
    post("one", EVIDENCE="https://example.org/a.zip?sig=1")
    post("two", EVIDENCE="b")
    post("three", EVIDENCE="https://example.org/a.zip?sig=2")
    assert reports(api) == ["three", "two"]


def test_a_run_without_a_report_withdraws_the_earlier_pass(api, post, tmp_path):
    post("## PASS: all is well")
    comment(tmp_path / "absent.md", api.variables)
    assert [report[:8] for report in reports(api)] == ["## FAIL:"]


def test_a_long_report_is_cut_between_lines(api, post):
    post("`é @someone`\n" * 9_000)
    assert reports(api)[0].endswith("`\n\nThe report is cut short here. The job's summary has the rest.")


def test_a_failure_is_a_warning_without_the_token(api, post, tmp_path):
    lines = [
        post("x", TOKEN="hunter2 expired"),
        post("x", TOKEN="hunter2\nx"),
        post("x", GITHUB_EVENT_PATH=""),
    ]
    api.garbled = b"<html>"
    lines.append(post("x"))
    assert all(line.startswith("::warning::") and "hunter2" not in line for line in lines)
    assert "401" in lines[0] and not api.comments


def test_no_comment_outside_a_pull_request(api, post, tmp_path):
    (tmp_path / "event.json").write_text("{}")
    assert post("x").startswith("::notice::") and not api.comments


@needs("bash")
def test_the_actions_steps_post_a_failed_diff(api, save, tmp_path):
    folder = save("comparison")
    environment = dict.fromkeys(STEPS[1]["env"], "") | {
        "PROGRAM": f"{sys.prefix}/bin/stream-verify",
        "PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "OLD": f"{folder}/baseline.json",
        "EVIDENCE": f"{folder}/current.json",
        "COMMAND": "diff",
        "ARGUMENTS": "--require-no-regressions",
    }
    variables = os.environ | environment | api.variables
    assert [subprocess.run(["bash", "-ec", step["run"]], env=variables).returncode for step in STEPS[1:]] == [
        1,
        0,
    ]
    assert reports(api) == [(tmp_path / "summary.md").read_text().strip()]
