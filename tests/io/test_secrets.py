"""No output holds a URL's user part or a query value."""

from pathlib import Path

import fsspec
import pytest

from stream_verify import verify, verify_many
from stream_verify._core.urls import without_secrets
from tests.evidence import handoff, runs
from tests.io.conftest import Reply
from tests.io.packing import members_of, zipped

((_, REPORT),) = members_of(handoff("evaluation"))
WRONG = REPORT.replace(b'"valid": true', b'"valid": null')
REPLIES = {
    "/good.json": REPORT,
    "/wrong.json": WRONG,
    "/all.zip": zipped(members_of(runs(2) | {"bad/evaluation.json": WRONG})),
    "/denied.zip": Reply(b"SECRET", 403),
}
URLS = [
    "http://{host}{path}?sv=1&sig=SECRET%2Fx",
    "http://{host}{path}?X-Amz-Signature=SECRET!/bad",
    "http://{host}{path}?SECRET",
    "http://{host}{path}?sig=a+SECRET==&to=a@SECRET",
    "http://SECRET@{host}{path}",
    "http://SECRET:a@SECRET@{host}{path}",
    "simplecache::http://{host}{path}?sig=SECRET",
    "zip://bad::http://SECRET:SECRET@{host}{path}?sig=SECRET",
    "unknown://SECRET:SECRET/SECRET@{host}{path}?sig=SECRET",
]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://TOKEN@host/a.zip", "https://***@host/a.zip"),
        ("https://host:8443/a@b.zip?sv=1&sig=x%3D&bare", "https://host:8443/a@b.zip?sv=***&sig=***&***"),
        ("https://host/a.zip?sig=x!/run", "https://host/a.zip?sig=***!/run"),
        ("s3://KEY:a/b@bucket/run", "s3://***@bucket/run"),
        ("hf://datasets/name/runs@main/run", "hf://datasets/name/runs@main/run"),
        ("zip://run::sftp://name:word@host/a.zip", "zip://run::sftp://***@host/a.zip"),
        ("local/what?a=b@c", "local/what?a=b@c"),
    ],
)
def test_how_a_url_is_shown(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize("form", URLS)
def test_no_output_holds_a_secret(serve, command, capsys, form):
    server = serve(REPLIES)
    for number, path in enumerate([*REPLIES, "/missing.zip"]):
        url = form.format(host=server.host, path=path)
        reports = ("--jobs=1", "--github", "--markdown=report.md", "--junit=report.xml")
        outputs = [(result, result.to_dict()) for result in (verify(url), *verify_many(url))]
        for arguments in (
            ("verify", url, *reports),
            ("verify", url, "--json", *reports),
            ("batch", url, f"--output={number}.jsonl", *reports),
            ("verify", "first", url, *reports),
            ("verify", "first", "--policy", url, *reports),
            ("verify", "first", "--against", url, *reports),
            ("sealed", url),
            ("sealed", url, "--json"),
        ):
            outputs += [command(*arguments), *(file.read_text() for file in Path().iterdir())]
        assert [output for output in map(repr, outputs) if "secret" in output.lower()] == []
        assert "INTERNAL_ERROR" not in repr(outputs)


def test_a_librarys_error_text(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("no such user 'SECRET-1', and the token SECRET/2 has expired")

    monkeypatch.setattr(fsspec.get_filesystem_class("memory"), "info", refuse)
    (finding,) = verify("memory://SECRET-1@host/run?token=SECRET%2F2").findings
    assert finding.message.endswith("no such user '***', and the token *** has expired")


@pytest.mark.parametrize("name", ["good.json", "one.zip"])
def test_resuming_goes_by_the_content_whatever_the_signature(serve, command, name):
    def publish(report):
        server.replies = {"/good.json": report, "/one.zip": zipped([("evaluation.json", report)])}

    def resume(signature):
        url = f"http://{signature}@{server.host}/{name}?sig={signature}"
        line = command("batch", url, "--output=o.jsonl", "--resume", "--json", "--jobs=1").json
        assert len(Path("o.jsonl").read_text().splitlines()) == 1
        return line["reused"], line["exit_code"]

    server = serve({})
    publish(REPORT)
    assert [resume("first"), resume("second")] == [(False, 0), (True, 0)]
    publish(WRONG)
    assert resume("second") == (False, 2)


def test_two_urls_that_differ_only_in_a_query_value_are_both_verified(serve, command):
    server = serve({"/get?id=1": REPORT, "/get?id=2": WRONG})
    urls = [f"{server.url}/get?id={number}" for number in (1, 2)]
    for _ in range(2):
        ran = command("batch", *urls, "--output=o.jsonl", "--resume", "--json", "--jobs=1")
        assert [line["exit_code"] for line in ran.lines] == [0, 2]
        assert len(Path("o.jsonl").read_text().splitlines()) == 2


def test_a_handoff_that_has_left_the_second_of_two_such_urls_leaves_the_file(serve, command):
    server = serve({"/get?id=1": REPORT})
    urls = [f"{server.url}/get?id={number}" for number in (1, 2)]
    for count in (3, 2):
        server.replies["/get?id=2"] = zipped(members_of(runs(count)))
        command("batch", *urls, "--output=o.jsonl", "--resume", "--jobs=1")
        assert len(Path("o.jsonl").read_text().splitlines()) == 1 + count
