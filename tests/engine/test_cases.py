"""`cases`, and `policy`: the commands whose output is not a report."""

import csv
import io
import pickle
import shutil

import pytest

from large_fixtures.documents import repetition_files
from large_fixtures.extremes import bare
from large_fixtures.suites import Job, suite_files
from stream_verify import NotVerified, cases, verify
from tests.evidence import KINDS, ROOT, codes, evaluation, handoff

COLUMNS = ["run", "case_id", "seed", "attempts", "attempts_failed", "score", "failed_checks"]


def test_every_case_of_every_run_is_listed_in_each_form(save, command):
    folder = save("suite")
    listed = list(cases(folder))
    assert [case.run for case in listed] == [
        name for name in ("reference", "lenient", "strict") for _ in range(4)
    ]
    assert listed[4][:7] == ("lenient", "close-resolved-ticket", 17, 2, 1, 0.5, ("protocol",))
    names = [*COLUMNS, "path", "model", "task", "metrics"]
    as_json = [
        dict(zip(names, case, strict=False)) | {"failed_checks": [*case.failed_checks]} for case in listed
    ]
    assert command("cases", folder, "--json").lines == as_json
    header, *rows = csv.reader(io.StringIO(command("cases", folder, "--csv").out))
    assert header == [*COLUMNS, "path", "model", "task"]
    assert rows[4][:8] == ["lenient", "close-resolved-ticket", "17", "2", "1", "0.5", "protocol", str(folder)]
    table = [line.split() for line in command("cases", folder).out.splitlines()]
    assert (table[0], table[5], len(table)) == (COLUMNS, rows[4][:7], 13)


def test_only_the_failed_ones(save, command):
    folder = save("suite")
    failed = [case for case in cases(folder) if case.attempts_failed]
    assert list(cases(folder, failed=True)) == failed
    assert len(command("cases", folder, "--failed", "--json").lines) == len(failed) == 4


def test_many_pages_have_one_header(save, command):
    lines = command("cases", save({"evaluation.json": bare.with_ids("{:05}", 9_000)})).out.splitlines()
    assert [line.split()[1] for line in lines] == ["case_id", *(f"{number:05}" for number in range(9_000))]


@pytest.mark.parametrize(
    "arguments", ["cases", "cases --json", "cases --csv", "cases --json --bad", "policy"]
)
def test_nothing_is_printed_from_evidence_that_fails(save, command, arguments):
    ran = command(*arguments.split(), save({"evaluation.json": evaluation() | {"score": 0.5}}))
    assert (ran.exit_code, ran.out, ran.err[:4]) == (2, "", "FAIL")


def test_the_library_raises_at_once_so_that_no_cases_cannot_pass_for_no_failures(save):
    with pytest.raises(NotVerified, match="/score") as raised:
        cases(save({"evaluation.json": evaluation() | {"score": 0.5}}))
    assert codes(pickle.loads(pickle.dumps(raised.value)).result) == ["CLAIM_MISMATCH"]


def test_warnings_are_not_passed_in_silence(save, command):
    ran = command("cases", save({"evaluation.json": evaluation() | {"created_at": "?"}}), "--json")
    assert (ran.exit_code, len(ran.lines), "TIMESTAMP_INVALID" in ran.err) == (0, 4, True)


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@a", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1', "\uff1d1"]
)
def test_no_cell_can_become_a_formula(save, command, text):
    document = bare.of_cases([(-5, text, {"a": False, text: False})])
    document["task"]["id"] = text
    (row,) = command("cases", save({"evaluation.json": document}), "--csv").out.splitlines()[1:]
    run, case_id, seed, *_, checks = next(csv.reader([row]))[:7]
    assert seed == "-5"
    for cell in (run, case_id, checks, *row.split(";")):
        assert not cell.lstrip(' "').startswith(tuple("=+-@\t\r\uff1d"))


@pytest.fixture
def store(tmp_path):
    for name in ("evaluation", "inspect", "lm-eval"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / "store" / name)
    return tmp_path / "store"


def test_a_store_gives_one_table_with_a_column_for_each_metric(store, command):
    ran = command("cases", store, "--csv")
    rows = list(csv.DictReader(io.StringIO(ran.out)))
    assert (ran.exit_code, len(rows)) == (0, len(list(cases(store))))
    assert None not in [cell for row in rows for cell in (*row, *row.values())]
    for row in rows:
        filled = {name: cell for name, cell in row.items() if name.startswith("metric:") and cell}
        own = {"capitals": "metric:includes/accuracy", "support-routing": None}.get(
            row["task"], "metric:acc,none"
        )
        assert (filled.get(own), bool(row["model"])) == (own and row["score"], True)


def test_several_paths_an_archive_and_a_handoff_above_others_list_the_same(store, command):
    def listed(path):
        return sorted((case.task, str(case.case_id)) for case in cases(path))

    whole = listed(store)
    assert listed([*store.iterdir(), store / "inspect"]) == whole
    assert listed(shutil.make_archive(store.with_name("all"), "zip", store)) == whole
    for log in (store / "inspect").iterdir():
        log.rename(store / log.name)
    assert listed(store) == whole
    assert command("cases", store).out.count("In ") == 3
    with pytest.raises(ValueError, match="at least one"):
        cases([])


def test_a_handoff_that_fails_is_named_and_the_others_are_listed(store, command):
    (store / "evaluation/evaluation.json").write_text("{}")
    ran = command("cases", store, "--json")
    assert (ran.exit_code, f"In {store}/evaluation:\nFAIL" in ran.err) == (2, True)
    assert {line["task"] for line in ran.lines} == {"capitals", "products", "sums"}
    with pytest.raises(NotVerified):
        cases(store)


@pytest.mark.parametrize("arguments", ["cases", "cases --csv", "cases --json", "verify", "verify --json"])
def test_questions_are_shown_only_on_request(command, arguments):
    name, *more = arguments.split()
    shown = [command(name, ROOT / "examples/inspect", *more, *flag).out for flag in ([], ["--with-text"])]
    assert ["Canberra" in text for text in shown] == [False, True]


@pytest.fixture
def pinned(command, save, tmp_path):
    def pinned(files):
        (tmp_path / "policy.toml").write_text(command("policy", save(files)).out)
        return tmp_path / "policy.toml"

    return pinned


@pytest.mark.parametrize("kind", KINDS)
def test_evidence_passes_its_own_policy_and_fails_it_with_a_case_swapped(pinned, save, kind):
    policy, folder = pinned(kind), save(kind)
    result = verify(folder, policy=policy)
    pins = {"expect_task", "expect_grader", "expect_cases", "expect_case_set", "min_attempts", "min_score"}
    held = [(pin["name"], pin["job"]) for pin in result.to_dict()["expectations"] + result.to_dict()["gates"]]
    assert result.ok
    assert ({name for name, _ in held}, len(set(held))) == (pins, len(pins) * len(result.runs))
    for file in folder.rglob("*.json"):
        file.write_text(file.read_text().replace("close-resolved-ticket", "an-easy-one"))
    assert verify(folder).ok
    assert set(codes(verify(folder, policy=policy))) == {"NOT_EXPECTED"}


def test_a_lower_score_or_fewer_attempts_fail_it(pinned, check):
    policy = pinned(repetition_files([evaluation(), evaluation(seed=1)]))
    for attempts, unmet in (
        ([evaluation()], "min_attempts"),
        ([evaluation(), evaluation("failed")], "min_score"),
    ):
        gates = check(repetition_files(attempts), policy=policy).to_dict()["gates"]
        assert [gate["name"] for gate in gates if not gate["met"]] == [unmet]


def test_a_run_that_is_not_valid_passes_its_own_policy(pinned, check):
    files = suite_files("One", [Job("good", [evaluation()]), Job("bad", [evaluation("environment_error")])])
    assert check(files, policy=pinned(files)).ok


def test_any_name_survives_in_a_policy(pinned, check):
    files = handoff("evaluation")
    files["evaluation.json"]["task"]["id"] = 'a"\\\n\x7f é 😀 ##[error] ]\n[suite]'
    assert check(files, policy=pinned(files)).ok
