import pytest

from stream_verify import Policy
from tests.evidence import codes, handoff
from tests.policy.test_conditions import unmet


@pytest.fixture
def policy(tmp_path):
    def policy(text, heading="version = 1\n", encoding="utf-8"):
        (tmp_path / "policy.toml").write_bytes((heading + text).encode(encoding))
        return tmp_path / "policy.toml"

    return policy


def test_a_section_for_each_kind(check, policy):
    path = policy("[evaluation]\nmin_score = 1\n[repetition]\n")
    assert unmet(check("evaluation", policy=path)) == [("min_score", None)]
    assert check("repetition", policy=Policy.load(path)).ok
    assert codes(check("comparison", policy=path)) == ["POLICY_UNCOVERED"]


def test_a_named_suite_has_a_section_for_each_job(check, policy):
    text = """
        [suite]
        min_attempts = 2
        [suites.Nightly]
        min_score = 0.9
        [suites.Nightly.jobs.lenient]
        require_resolved = true
        [suites.Nightly.jobs.dropped]
        [suites.Other]
        min_cases = 100
    """
    assert unmet(check("suite", policy=policy(text))) == [
        ("min_attempts", "reference"),
        ("min_score", "strict"),
        ("require_resolved", "lenient"),
        ("job_present", "dropped"),
    ]


def test_a_suite_of_another_name_is_not_covered(check, policy):
    assert codes(check("suite", policy=policy("[suites.Other]"))) == ["POLICY_UNCOVERED"]


def test_a_jobs_expected_candidate(check, policy):
    digest = handoff("suite")["jobs/strict/repetition.json"]["candidate_sha256"]
    assert check("suite", policy=policy(f'[suites.Nightly.jobs.strict]\nexpect_candidate = "{digest}"')).ok
    assert not check(
        "suite", policy=policy(f'[suites.Nightly.jobs.reference]\nexpect_candidate = "{digest}"')
    ).ok


def test_flags_and_policy_both_hold(check, policy):
    assert unmet(check("evaluation", policy=policy("[evaluation]\nmin_score = 1"), min_score=0))
    assert unmet(check("evaluation", policy=policy("[evaluation]\nmin_score = 0"), min_score=1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows(check, policy, encoding):
    path = policy("[evaluation]\r\nmin_score = 1\r\n", "version = 1\r\n", encoding)
    assert unmet(check("evaluation", policy=path))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[suite]", "must say `version = 1`"),
        ("version = 2", "this one has 2"),
        ("version = true", "this one has true"),
        ("version = 1\n[suit]", 'nearest is "suite"'),
        ("version = 1\nmin_score = 1", "put it in a section"),
        ("version = 1\nsuite = 1", "must be a table"),
        ("version = 1\n[suite]\nminscore = 1", 'nearest is "min_score"'),
        ("version = 1\n[suites.a.job.b]", 'nearest is "jobs"'),
        ("version = 1\n[suite]\nmin_score = nan", "min_score must be"),
        ("version = 1\n[evaluation]\nrequire_accepted = true", "does not apply"),
        ("version = 1\n[suites.a.jobs.b]\nstrict = true", "does not apply to one run"),
        ("version = 1\n[suite\n", "not valid TOML"),
        ("# é", "decode"),
        pytest.param("#" * 2**26 + "\n", "64 MiB", id="too large"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_policy_is_refused_with_its_name_and_the_cause(save, command, policy, text, cause):
    ran = command("verify", save("suite"), "--json", "--policy", policy(text, "", "latin-1"))
    assert (ran.exit_code, ran.json["verified"]) == (2, False)
    assert "policy.toml" in ran.json["error"]
    assert cause in ran.json["error"]


def test_a_policy_that_is_not_there():
    with pytest.raises(ValueError, match=r"nowhere\.toml: cannot be read"):
        Policy.load("nowhere.toml")


def test_the_gate_of_a_job_that_is_not_there(check, policy):
    gates = check("suite", policy=policy("[suites.Nightly.jobs.dropped]")).to_dict()["gates"]
    assert gates == [
        {"name": "job_present", "job": "dropped", "required": True, "observed": False, "met": False}
    ]


@pytest.mark.parametrize(
    "line",
    [
        "strict = true",
        "require_no_regressions = true",
        'expect_kind = "suite"',
        *(f'expect_{name} = "{"a" * 64}"' for name in ("baseline", "manifest", "fingerprint")),
    ],
)
def test_a_condition_on_the_whole_handoff_cannot_be_given_to_a_job(policy, line):
    with pytest.raises(ValueError, match=line.split()[0]):
        Policy.load(policy(f"[suites.Nightly.jobs.strict]\n{line}"))
