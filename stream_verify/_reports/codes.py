"""The finding codes that any format can give, and with them each format's own, for `explain`."""

from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._engine.codes import CODES as STORE_CODES
from stream_verify._engine.table.codes import CODES as TABLE_CODES
from stream_verify._formats import all_codes


class Code(NamedTuple):
    name: str
    group: str
    meaning: str
    advice: str

    @property
    def headline(self) -> str:
        """Of a report whose errors are all of this sort."""
        return _HEADLINES.get(self.name) or _HEADLINES.get(
            self.group, "not verified, so nothing is known about the run"
        )


# By code, or by group of codes
_HEADLINES = {
    "NOTHING_CHECKED": "not checked: the figures could not be recomputed, which does not make them wrong",
    "METRIC_UNEXPLAINED": "not verified: a difference is unexplained",
    "Finding the handoff": "no one handoff was found, so nothing was checked",
    "What you asked for": "not the evidence that you asked for",
    "Usage": "wrong usage, so nothing was checked",
    "The verifier itself": "no verdict: the check could not be finished",
}
_RESEND = "Ask the sender for the files as they were first written."
_FETCH = "Download or copy the handoff again, whole."
_NOTHING = "Nothing needs to be done."

# fmt: off
_GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Finding the handoff": {
        "NO_REPORT": ("The path holds no evidence of a known format.", "Pass the folder that the evaluation wrote, or its report file."),
        "SEVERAL_REPORTS": ("The folder holds more than one report.", "Pass the report file that you mean."),
        "HANDOFFS_INSIDE": ("The handoffs are further down.", "Pass one of them, or use `stream-verify batch`."),
        "SCHEMA_UNKNOWN": ("A `schema_version` is missing, unknown, or of the wrong kind for its place.", "Check that this is evidence of a known format."),
        "WRONG_COMMAND": ("The evidence is of the other command's kind.", "Use `verify` for handoffs, and `sealed` for sealed-evaluation records."),
    },
    "Files": {
        "FILE_MISSING": ("A file or folder that the handoff needs is not there.", "Check the path. If it is right, copy the handoff again, whole."),
        "FILE_UNEXPECTED": ("A folder of the handoff holds something that no summary accounts for.", "Remove it if it is yours. If not, ask the sender why it was left out."),
        "NAME_CASE": ("A name differs from the right one only in letter case.", "Rename it."),
        "SYMLINK": ("A step of the path is a symbolic link.", "Pass the real path; or, for a store of your own, `--follow-links`."),
        "NOT_REGULAR": ("A folder, FIFO or device is in a file's place, or a file in a folder's.", "Pass regular files. For a pipe, use `-`."),
        "FILE_EMPTY": ("A file has no bytes.", _FETCH),
        "FILE_CUT_OFF": ("A file ends before its content does.", _FETCH),
        "LFS_POINTER": ("A file is a Git LFS pointer.", "Run `git lfs pull`, or check out with `lfs: true`."),
        "CONTENT_NOT_FETCHED": ("A git-annex or DVC placeholder stands where a file should be.", "Run `git annex get` or `dvc pull`."),
        "HTML_PAGE": ("A file is a web page, such as a login or an error page.", "Download the raw file, signed in if need be."),
        "FILE_CHANGED": ("A file changed while it was being verified.", "Wait until nothing writes to the handoff, then try again."),
        "READ_FAILED": ("The system could not list or read something.", "Check permissions and the storage, then try again."),
        "LIMIT_EXCEEDED": ("The input is past a stated limit on size, count or nesting.", "Split the run into smaller handoffs. The manual lists the limits."),
    },
    "Archives": {
        "ARCHIVE_DAMAGED": ("The archive is cut off, fails a checksum, or is no archive at all.", "Download the archive again."),
        "ARCHIVE_UNSAFE": ("A member is a link or device, is there twice, or has a drive or `..` in its name.", "Do not unpack it. Ask for an archive of plain files."),
        "ARCHIVE_UNSUPPORTED": ("The archive is encrypted, sparse, or packed by an unsupported method.", "Unpack it and verify the folder, or repack it as a plain zip or tar.gz."),
    },
    "Syntax": {
        "ENCODING": ("A file's bytes are not text in an encoding that the format allows.", _RESEND),
        "JSON_SYNTAX": ("A file is not one strict JSON object.", _RESEND),
        "DUPLICATE_KEY": ("A JSON object has a key twice, so two readers could see different values.", _RESEND),
        "NOT_FINITE": ("A JSON file has NaN, Infinity or a number that overflows.", _RESEND),
        "TOML_SYNTAX": ("A file is not valid TOML 1.0.", _RESEND),
        "XML_SYNTAX": ("An XML file is not well-formed.", _RESEND),
        "XML_DOCTYPE": ("An XML file has a DTD or an entity declaration.", _RESEND),
    },
    "Records": {
        "MEMBER_MISSING": ("A required member is absent.", _RESEND),
        "MEMBER_UNEXPECTED": ("A record has a member that does not belong in it.", _RESEND),
        "VALUE_INVALID": ("A value has the wrong type, or is out of range.", _RESEND),
        "DUPLICATE_VALUE": ("A seed, case or job is listed twice.", _RESEND),
        "CLAIM_MISMATCH": ("A recorded value is not the one that follows from the records.", f"Do not rely on the claim. {_RESEND}"),
        "ROW_MISSING": ("A summary's list lacks a row that the cases call for.", _RESEND),
        "ROW_UNEXPECTED": ("A summary's list has a row that no case calls for.", _RESEND),
    },
    "What you asked for": {
        "NOT_EXPECTED": ("A pin, such as `--expect-task`, does not hold.", "Check that this is the evidence that you meant."),
        "CONDITION_MISFIT": ("A condition does not apply to this kind of handoff.", "Drop the flag, or move it to that kind's section of a policy file."),
        "DIRECTION_UNUSED": ("A warning: `--lower-is-better` or `--higher-is-better` names no metric of this handoff.", "Check its spelling against the names that `verify` shows."),
        "POLICY_UNCOVERED": ("No section of the policy covers this handoff.", "Add a section for it. An empty one allows it."),
        "RECEIPT_CHANGED": ("A file has changed since the receipt.", "Ask why. If the change is meant, take a new receipt."),
        "RECEIPT_MISSING": ("A file of the receipt is gone.", "Ask why. If the change is meant, take a new receipt."),
        "RECEIPT_ADDED": ("A file was added since the receipt.", "Ask why. If the change is meant, take a new receipt."),
        "HANDOFF_CHANGED": ("A handoff is not as it was in the results given to `batch --against`.", "Ask why. If the change is meant, write new results without `--against`."),
        "HANDOFF_MISSING": ("A handoff in the results given to `batch --against` was not found.", "Check that the roots are the same. If so, restore it."),
    },
    "Usage": {
        "USAGE": ("An argument, policy file or receipt is wrong.", "Correct it. `--help` after the command lists the flags."),
    },
    "The verifier itself": {
        "EXTRA_MISSING": ("A URL or `--scheduler` needs a package that is not installed.", "Install the extra, and for a URL its back end, such as s3fs."),
        "WRITE_FAILED": ("An output or the temporary file could not be written.", "Check the folder, its permissions and the free space."),
        "OUT_OF_MEMORY": ("The process ran out of memory.", "Allow it 128 MiB, or pass `--jobs 1`."),
        "WORKER_DIED": ("A batch lost a worker on this handoff, twice.", "Run `stream-verify verify` on it alone."),
        "UNFINISHED": ("A run did not finish, so its report shows no verdict.", "Read the job's log, and run it again."),
        "INTERNAL_ERROR": ("A fault in stream-verify. It says nothing about the evidence.", "Report it, with the message and the output of `--version`."),
    },
    "Notes": {
        "LITTER_IGNORED": ("Files that a desktop leaves behind were ignored.", _NOTHING),
        "LEADING_SLASH": ("Names in the archive start with `/`, which was dropped.", _NOTHING),
        "HANDOFF_NEW": ("A handoff is not in the results given to `batch --against`.", _NOTHING),
        "STEPPED_IN": ("The path held one folder, and that was verified.", _NOTHING),
        "SEARCH_STOPPED": ("A file has so many faults that the rest were not counted.", _RESEND),
    },
    **STORE_CODES,
    **all_codes(),
    **TABLE_CODES,
}
# fmt: on

CODES = {name: Code(name, group, *texts) for group, codes in _GROUPS.items() for name, texts in codes.items()}


def manual_lines() -> Iterator[str]:
    """The whole list, as Markdown."""
    yield "# Finding codes"
    yield ""
    yield "Codes are stable. `stream-verify explain CODE` prints one, and `stream-verify explain` this page."
    for group, codes in _GROUPS.items():
        yield from ("", f"## {group}", "", "| Code | Meaning | What to do |", "|---|---|---|")
        yield from (f"| `{name}` | {meaning} | {advice} |" for name, (meaning, advice) in codes.items())
