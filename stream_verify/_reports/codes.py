"""Every finding code: what it means and what to do. `explain` and the manual both come from here."""

from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._formats.sealed.codes import SEALED_CODES


class Code(NamedTuple):
    group: str
    meaning: str
    advice: str


_RESEND = "Ask the sender for the files as EvalArc wrote them."
_FETCH = "Download or copy the handoff again, whole."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."
_NOTHING = "Nothing needs to be done."

# fmt: off
_GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Finding the handoff": {
        "NO_REPORT": ("The path holds none of the four reports.", "Pass the folder that EvalArc wrote, or its report file."),
        "SEVERAL_REPORTS": ("The folder holds more than one report.", "Pass the report file that you mean."),
        "HANDOFFS_INSIDE": ("The handoffs are further down.", "Pass one of them, or use `stream-verify batch`."),
        "SCHEMA_UNKNOWN": ("A `schema_version` is missing, unknown, or of the wrong kind for its place.", "Check that this is EvalArc evidence."),
        "KIND_UNSUPPORTED": ("`params.json` marks a diff, eval-health or hillclimb-review report.", "Check it with `evalarc verify`."),
        "WRONG_COMMAND": ("The evidence is of the other command's kind.", "Use `verify` for EvalArc handoffs, and `sealed` for sealed-evaluation records."),
    },
    "Files": {
        "FILE_MISSING": ("A file or folder that the handoff needs is not there.", "Check the path. If it is right, copy the handoff again, whole."),
        "FILE_UNEXPECTED": ("`jobs` or `attempts` holds something that no summary accounts for.", "Remove it if it is yours. If not, ask the sender why it was left out."),
        "NAME_CASE": ("A name differs from the right one only in letter case.", "Rename it."),
        "SYMLINK": ("A step of the path is a symbolic link.", "Pass the real path, or copy the files with `cp -rL`."),
        "NOT_REGULAR": ("A folder, FIFO or device is in a file's place, or a file in a folder's.", "Pass regular files. For a pipe, use `-`."),
        "FILE_EMPTY": ("A file has no bytes.", _FETCH),
        "FILE_CUT_OFF": ("A file ends before its content does.", _FETCH),
        "LFS_POINTER": ("A file is a Git LFS pointer.", "Run `git lfs pull`, or check out with `lfs: true`."),
        "HTML_PAGE": ("A file is a web page, such as a login or an error page.", "Download the raw file, signed in if need be."),
        "FILE_CHANGED": ("A file changed while it was being verified.", "Wait until nothing writes to the handoff, then try again."),
        "READ_FAILED": ("The system could not list or read something.", "Check permissions and the storage, then try again."),
        "LIMIT_EXCEEDED": ("The input is past a stated limit on size, count or nesting.", "Split the run into smaller handoffs. The manual lists the limits."),
    },
    "Archives": {
        "ARCHIVE_DAMAGED": ("The archive is cut off, or fails a checksum.", "Download the archive again."),
        "ARCHIVE_UNSAFE": ("A member is a link or device, is there twice, or has an absolute or `..` name.", "Do not unpack it. Ask for an archive of plain files."),
        "ARCHIVE_UNSUPPORTED": ("The archive is encrypted, sparse, or packed by an unsupported method.", "Unpack it and verify the folder, or repack it as a plain zip or tar.gz."),
    },
    "Syntax": {
        "ENCODING": ("A file's bytes are not text in an encoding that the format allows.", _RESEND),
        "JSON_SYNTAX": ("A file is not one strict JSON object.", _RESEND),
        "DUPLICATE_KEY": ("A JSON object has a key twice, so two readers could see different values.", _RESEND),
        "NOT_FINITE": ("A JSON file has NaN, Infinity or a number that overflows.", _RESEND),
        "TOML_SYNTAX": ("`suite.toml` is not valid TOML 1.0.", _RESEND),
        "XML_SYNTAX": ("`junit.xml` is not well-formed.", _RESEND),
        "XML_DOCTYPE": ("`junit.xml` has a DTD or an entity declaration.", _RESEND),
    },
    "Records": {
        "MEMBER_MISSING": ("A required member is absent.", _RESEND),
        "MEMBER_UNEXPECTED": ("A summary or `suite.toml` has a member that does not belong in it.", _RESEND),
        "VALUE_INVALID": ("A value has the wrong type, or is out of range.", _RESEND),
        "DUPLICATE_VALUE": ("A seed, case or job is listed twice.", _RESEND),
        "SEED_UNDECLARED": ("A case has a seed that is not in `seeds`.", _RESEND),
        "SEED_UNUSED": ("No case has one of the `seeds`, so cases may have been dropped.", _RESEND),
        "WEIGHTS_SUM": ("The dimensions' weights do not add up to 1.", _RESEND),
        "CHECK_UNKNOWN": ("A case's check, or a gate's required dimension, is not a dimension.", _RESEND),
        "DIMENSION_UNUSED": ("No case has a check for one of the dimensions.", _RESEND),
        "CASE_CONTRADICTS": ("A case's `checks`, `passed` and `status` disagree.", _RESEND),
        "CLAIM_MISMATCH": ("A recorded value is not the one that follows from the records.", f"Do not rely on the claim. {_RESEND}"),
        "ROW_MISSING": ("A summary's list lacks a row that the cases call for.", _RESEND),
        "ROW_UNEXPECTED": ("A summary's list has a row that no case calls for.", _RESEND),
        "ROW_ORDER": ("A summary's rows are not sorted by seed and case ID.", _RESEND),
        "RUNS_DISAGREE": ("Attempts, or the sides of a comparison, are not runs of the same thing.", "Check that files from different runs were not mixed."),
        "COMPARISON_INVALID": ("A side of a comparison has an environment error.", "Ask for that evaluation to be run again."),
        "CONFIG_MISMATCH": ("A job did not run as `suite.toml` says.", "Check that files from different runs were not mixed."),
        "MANIFEST_CHANGED": ("`suite.toml` is not the file that the suite ran from.", "Restore the original, or run the suite again."),
        "MANIFEST_RESAVED": ("`suite.toml` differs only in line endings, a BOM or a final newline.", "Undo that change. In git, put `suite.toml -text` in `.gitattributes` and check it out again."),
        "CANDIDATE_CONFLICT": ("Two jobs have one candidate path and different candidate digests.", "The candidate changed during the suite. Ask for it to be run again."),
        "JUNIT_MISMATCH": ("`junit.xml` does not say what the suite's records do.", _RESEND),
    },
    "What you asked for": {
        "NOT_EXPECTED": ("An `--expect-*` value is not the handoff's.", "Check that this is the evidence that you meant."),
        "CONDITION_MISFIT": ("A condition does not apply to this kind of handoff.", "Drop the flag, or move it to that kind's section of a policy file."),
        "POLICY_UNCOVERED": ("No section of the policy covers this handoff.", "Add a section for it. An empty one allows it."),
        "RECEIPT_CHANGED": ("A file has changed since the receipt.", "Ask why. If the change is meant, take a new receipt."),
        "RECEIPT_MISSING": ("A file of the receipt is gone.", "Ask why. If the change is meant, take a new receipt."),
        "RECEIPT_ADDED": ("A file was added since the receipt.", "Ask why. If the change is meant, take a new receipt."),
    },
    "The verifier itself": {
        "USAGE": ("An argument, policy file or receipt is wrong.", "Correct it. `--help` after the command lists the flags."),
        "EXTRA_MISSING": ("A URL or `--scheduler` needs a package that is not installed.", "Install the extra, and for a URL its back end, such as s3fs."),
        "WRITE_FAILED": ("An output or the temporary file could not be written.", "Check the folder, its permissions and the free space."),
        "OUT_OF_MEMORY": ("The process ran out of memory.", "Allow it 128 MiB, or pass `--jobs 1`."),
        "WORKER_DIED": ("A batch lost a worker on this handoff, twice.", "Run `stream-verify verify` on it alone."),
        "UNFINISHED": ("A run did not finish, so its report shows no verdict.", "Read the job's log, and run it again."),
        "INTERNAL_ERROR": ("A fault in stream-verify. It says nothing about the evidence.", "Report it, with the message and the output of `--version`."),
    },
    "Warnings": {
        "PASSED_WITH_ERROR": ("A passed case records an error.", _ASK),
        "AGENT_ERROR_UNEXPLAINED": ("An `agent_error` case records no error.", _ASK),
        "DURATIONS_EXCEED_WHOLE": ("The cases took longer than the evaluation did.", _ASK),
        "TIMESTAMP_INVALID": ("A `created_at` is not an ISO 8601 timestamp.", _ASK),
        "IDENTICAL_ATTEMPTS": ("Two attempts are the same bytes, so one is a copy.", _ASK),
        "ATTEMPT_AFTER_INVALID": ("An attempt follows an invalid one, where EvalArc stops.", _ASK),
        "STOPPED_EARLY": ("There are fewer attempts than requested, though none is invalid.", _ASK),
        "MIXED_VERSIONS": ("The files name different versions of EvalArc.", _ASK),
        "CASES_DIGEST_REUSED": ("Jobs with different cases have the same `cases_sha256`.", _ASK),
        "GRADERS_DIFFER": ("Jobs with the same task and version have different graders.", _ASK),
    },
    "Notes": {
        "LITTER_IGNORED": ("Files that a desktop leaves behind were ignored.", _NOTHING),
        "STEPPED_IN": ("The path held one folder, and that was verified.", _NOTHING),
        "PART_OF_HANDOFF": ("This is one job or attempt of something larger.", "Verify the whole handoff before you rely on it."),
        "SEARCH_STOPPED": ("A file has so many faults that the rest were not counted.", _RESEND),
        "EDIT_LOCATED": ("Where an edited `suite.toml` differs from its plan.", "Undo the edit."),
    },
    **SEALED_CODES,
}
# fmt: on

CODES = {name: Code(group, *texts) for group, codes in _GROUPS.items() for name, texts in codes.items()}


def manual_lines() -> Iterator[str]:
    """The whole list, as Markdown."""
    yield "# Finding codes"
    yield ""
    yield "Codes are stable. `stream-verify explain CODE` prints one, and `stream-verify explain` this page."
    for group, codes in _GROUPS.items():
        yield from ("", f"## {group}", "", "| Code | Meaning | What to do |", "|---|---|---|")
        yield from (f"| `{name}` | {meaning} | {advice} |" for name, (meaning, advice) in codes.items())
