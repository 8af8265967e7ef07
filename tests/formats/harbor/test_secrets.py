"""No output holds a value from the places where a job's settings keep credentials."""

import pytest

from tests.formats.harbor.jobs import ENTRY, TROUBLED, job

SECRETS = ["hunter2", "kwarg-value-1", "987654321", "mcp-header-value", "host.internal", "git-user-password"]
SECRETS += ["sk-a-masked-key-xyz", "argument-of-the-command", "verifier-env-value"]
SETTINGS = {
    "agent": {
        "env": {"LOGIN": "hunter2", "API_KEY": "sk-a****xyz", "EMPTY": "", "UNUSED": "ab-c****def"},
        "kwargs": {"nested": {"option": ["kwarg-value-1"]}, "pin": 987654321, "flag": True},
        "mcp_servers": [{"headers": {"X-Id": "Bearer mcp-header-value"}}],
        "base_url": "https://host.internal/v1",
    },
    "verifier": {"env": {"JUDGE": "verifier-env-value"}, "kwargs": {"option": "kwarg-value-1"}},
}


def job_with_secrets(message):
    files = job(TROUBLED, settings=SETTINGS)
    files.set("lock.json", "invocation", ["harbor", "--option=argument-of-the-command"])
    for task in ("raised", "wrong"):
        files.set(f"{task}/result.json", "config", "task", "git_url", "git:git-user-password@example.org/a")
    files.set("wrong/verifier/ctrf.json", "results", "tests", -1, "name", message)
    return files.set("raised/result.json", "exception_info", "exception_message", message)


def test_no_command_shows_a_secret(command, save, tmp_path):
    folder, plain = save(job_with_secrets(f"refused {' '.join(SECRETS)} today")), save(job(TROUBLED))
    reports = [f"--{kind}={tmp_path}/report.{kind}" for kind in ("markdown", "junit")]
    shown = ""
    for arguments in (
        ["verify", folder, "--with-text", "--require-resolved", *reports],
        ["verify", folder, "--with-text", "--json"],
        ["cases", folder, "--with-text", "--csv"],
        ["diff", plain, folder, "--with-text", "--json"],
        ["policy", folder],
        ["batch", folder, "--json"],
    ):
        ran = command(*arguments)
        assert ran.exit_code < 2, ran
        shown += ran.out + ran.err
    shown += "".join(path.read_text() for path in tmp_path.glob("report.*"))
    assert [secret for secret in SECRETS if secret in shown] == []
    assert f"refused {'*** ' * len(SECRETS)}today" in shown


def test_a_secret_that_the_end_of_a_long_message_cuts(command, save):
    long = "x" * 4_080  # Once it is hidden, what follows it is near the start.
    files = job_with_secrets(f"{long} verifier-env-value").set("config.json", "verifier", "env", "LONG", long)
    assert "verifier-" not in command("cases", save(files), "--with-text", "--json").out


def test_with_too_many_secrets_to_search_for_no_text_is_shown(command, save):
    files = job(TROUBLED, settings={"agent": {"kwargs": {"many": list(range(2_000))}}})
    assert '"ValueError: ***"' in command("cases", save(files), "--with-text", "--json").out


@pytest.mark.parametrize(
    "place",
    [
        ("config.json", "agents"),
        ("config.json", "agents", 0),
        ("config.json", "agents", 0, "kwargs"),
        ("config.json", "verifier"),
        ("lock.json", "trials", 0),
        ("lock.json", "trials", 0, "task"),
        ("right/result.json", "config"),
        ("right/result.json", "config", "agent"),
        ("right/result.json", "config", "trial_name"),
        ("right/config.json", "agent", "kwargs"),
        ("right/config.json", "environment"),
        ("result.json", *ENTRY, "metrics"),
    ],
    ids=str,
)
def test_no_finding_quotes_settings_of_the_wrong_type(command, save, place):
    wrong = [{"env": {"LOGIN": "hunter2"}}] if place[-1] not in ("agents", "metrics") else {"env": "hunter2"}
    ran = command("verify", save(job(TROUBLED[:1]).set(*place, wrong)), "--json")
    assert ran.json["findings"] and "hunter2" not in ran.out and "INTERNAL_ERROR" not in ran.out


def test_a_password_in_the_name_of_a_model(command, save):
    folder = save(job([trial._replace(model="https://me:hunter2@example.org/model") for trial in TROUBLED]))
    for arguments in (["verify", "--json"], ["verify"], ["cases"], ["policy"]):
        ran = command(*arguments, folder)
        assert ran.exit_code == 0 and "hunter2" not in ran.out + ran.err


def test_a_password_in_the_version_of_an_agent(command, save):
    files = job(TROUBLED[:1])
    folder = save(
        files.set("right/result.json", "agent_info", "version", "git+https://me:hunter2@example.org/a")
    )
    for ran in (command("verify", folder, "--json"), command("policy", folder)):
        assert "example.org" in ran.out and "hunter2" not in ran.out
