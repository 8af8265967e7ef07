"""The GitHub Action's last step: post a Markdown report on the pull request, or update the earlier one.

It is run as `python -m stream_verify._cli.comment REPORT`. Whatever happens, the job's verdict stays.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from http.client import HTTPException
from os import environ
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from blake3 import blake3

from stream_verify._core import limits
from stream_verify._core.text import printable
from stream_verify._core.urls import without_secrets

_MOST_BYTES = 60_000  # GitHub refuses a comment of more than 65,536 characters.
_PAGE_COMMENTS = 100
_MOST_PAGES = 100
_NO_REPORT = "## FAIL: stream-verify did not finish\n\nThe job's log says why."
_CUT_SHORT = "\n\nThe report is cut short here. The job's summary has the rest."


class _Repository:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._api, self._token = variables["GITHUB_API_URL"].rstrip("/"), variables["TOKEN"].strip()
        self._issues = f"repos/{variables['GITHUB_REPOSITORY']}/issues"

    def post(self, number: int, marker: str, report: str) -> None:
        body = {"body": f"{marker}\n{report}"}
        earlier = [
            comment for comment in self._comments(number) if (comment["body"] or "").startswith(marker)
        ]
        login = self._login() if earlier else None
        # Anyone can write the marker, and could then change what the comment seems to say.
        for comment in reversed(earlier):
            user = comment["user"] or {}
            if user.get("login") == login if login else user.get("type") == "Bot":
                self._request("PATCH", f"{self._issues}/comments/{int(comment['id'])}", body)
                return
        self._request("POST", f"{self._issues}/{number}/comments", body)

    def _comments(self, number: int) -> Iterator[dict[str, Any]]:
        for page in range(1, _MOST_PAGES + 1):
            some = self._request(
                "GET", f"{self._issues}/{number}/comments?per_page={_PAGE_COMMENTS}&page={page}"
            )
            yield from some
            if len(some) < _PAGE_COMMENTS:
                return

    def _login(self) -> str | None:
        """None for the token of a workflow or an app, which is no user's."""
        try:
            return str(self._request("GET", "user")["login"])
        except HTTPError:
            return None

    def _request(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        request = Request(f"{self._api}/{path}", content, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urlopen(request, timeout=limits.SILENT_SECONDS) as reply:
                return json.load(reply)
        except HTTPError as error:
            error.close()
            raise


def comment(report: Path, variables: Mapping[str, str]) -> str:
    """Post the report as a comment, or update the earlier one. Returns a line for the job's log."""
    try:
        event = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_bytes())
        if "pull_request" not in event:
            return "::notice::stream-verify posted no comment, because this is no pull request"
        _Repository(variables).post(
            int(event["pull_request"]["number"]), _marker(variables), _text_of(report)
        )
    except HTTPError as error:
        cause = f"GitHub answered {error.code}. The token needs `pull-requests: write`, which a fork's lacks"
    except OSError as error:
        cause = printable(str(error)).replace("%", "%25")
    except (HTTPException, ValueError, LookupError, TypeError) as error:
        cause = f"the event, the token or GitHub's reply is not valid ({type(error).__name__})"
    else:
        return "stream-verify commented on the pull request"
    return f"::warning::stream-verify could not comment: {cause}"


def _marker(variables: Mapping[str, str]) -> str:
    """Each use of the action has its own comment, so that one's pass cannot replace another's failure."""
    names = ("GITHUB_WORKFLOW", "GITHUB_JOB", "GITHUB_ACTION", "COMMAND", "EVIDENCE")
    use = json.dumps([without_secrets(variables.get(name, "")) for name in names])
    return f"<!-- stream-verify {blake3(use.encode()).hexdigest(8)} -->"


def _text_of(report: Path) -> str:
    content = report.read_bytes().strip() if report.exists() else b""
    if len(content) > _MOST_BYTES:  # Within a line, the cut could leave evidence outside its code span.
        return content[:_MOST_BYTES].rpartition(b"\n")[0].decode() + _CUT_SHORT
    return content.decode() or _NO_REPORT


if __name__ == "__main__":
    print(comment(Path(sys.argv[1]), environ))
