"""What a format is given, and what it must provide.

A format is a folder of `_formats`, and one line in `FORMATS`. The folder holds:

`__init__.py`
    `FORMAT`, a `Format`. Every command imports it, so it imports nothing but constants.
`detect.py`
    `detect(listing: Listing) -> Iterable[Detected]` says which handoffs are here, and what each owns.
    It judges nothing and reads as little as it can, because `batch` asks it about every folder.
    It is also asked about one chosen file, which it must recognise whatever folder that is in.
    A zip that it claims is handed over whole, and is not unpacked as an archive.

    `may_read(file: Preview) -> bool` says whether a handoff could need this file, going by no more than
    its name and first 512 bytes, which may be absent. It is asked about files that go by only once, in
    a pipe or a compressed tar. Those that some format may read are kept in a temporary file.
`verify.py`
    `verify(handoff: Handoff, findings: Findings) -> Facts | None` applies the rules. It returns None
    only after an error finding, and may raise `EvidenceError`. The files that it reads to their end
    through `handoff.reader` are the result's `files`, and make up its fingerprint.
`codes.py`
    `CODES`, its own finding codes, as `{heading: {code: (meaning, what to do)}}`.
`parts.py`
    Only for a format whose handoff has *parts*: files that are handoffs of its `part_format` too, as an
    eval set has logs. `read_part(handoff, allows_unchecked) -> Part` verifies one of them, and
    `superseded(parts) -> dict[str, Finding]` says which ones others have replaced.

All but the first are imported when they are first needed.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from stream_verify._core.facts import Facts, FileHashes
from stream_verify._core.findings import EvidenceError, Finding, Findings
from stream_verify._core.limits import PREVIEW_BYTES
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._io.interface import EntryType, File, Source, read_fully
from stream_verify._io.reader import HashingReader

if TYPE_CHECKING:
    from stream_verify._runs.texts import TextFile

_STRING_OR_BRACKET = r'(?s)"((?:[^"\\]|\\.)*)(?:"(\s*:)?|\\?\Z)|[][{}]'

Codes = dict[str, dict[str, tuple[str, str]]]


class Kind(NamedTuple):
    """One kind of handoff."""

    name: str  # in results, for `--expect-kind`, and as a section of a policy; unique among all formats
    report: str  # The main file counts under this name in fingerprints and receipts, whatever its own.
    other_files: str = ""  # a pattern that matches the path of each other file, and never the main file's
    conditions: tuple[str, ...] = ()  # those that fit it, of the ones that do not fit every kind
    # With "suites", a policy may have [suites."NAME"] for `Facts.name`, and in it [...jobs.ID] for a run.
    named_sections: str | None = None


class Preview(NamedTuple):
    """A file's name and its first bytes."""

    name: str
    first_bytes: bytes

    @property
    def text(self) -> str:
        """The first bytes, in whichever encoding JSON allows, without a byte order mark."""
        return self.first_bytes.decode(json.detect_encoding(self.first_bytes), "replace")

    def json_keys(self) -> Iterator[str]:
        """The top-level keys that the first bytes show, as written. None unless it starts as an object."""
        text, depth = self.text.lstrip(), 0
        for token in re.finditer(_STRING_OR_BRACKET, text) if text.startswith("{") else ():
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                return
            if depth == 1 and token[2]:
                yield token[1]


class Listing:
    """One folder, as `detect` sees it. It is listed, and a file is previewed, once for all formats."""

    def __init__(self, source: Source, chosen: str = "", *, in_batch: bool = False) -> None:
        self.source = source
        self.chosen = chosen  # the one file that is asked about, if any
        self.in_batch = in_batch  # `batch` goes on to list every folder below that no handoff owns.
        self.taken: set[str] = set()  # owned by a handoff that is already found, or excluded
        # Whether an earlier audit found evidence in the folder of this name, which may be gone now
        self.had_folder: Callable[[str], bool] = lambda name: False
        self._previews: dict[str, Preview] = {}

    @cached_property
    def names(self) -> list[str]:
        """All that is in the folder, sorted. Raises `OSError`, as beside a file on a web server."""
        return sorted(self.source.names(""))

    @property
    def candidates(self) -> list[str]:
        """The names that could be a handoff's main file."""
        return [self.chosen] if self.chosen else [name for name in self.names if name not in self.taken]

    def file(self, name: str) -> File | None:
        """None for anything but a regular file. `source.open` reads it, where a preview does not decide."""
        entry = self.source.entry(name)
        return File(name, entry) if entry and entry.type is EntryType.FILE else None

    def preview(self, name: str) -> Preview:
        """With up to `PREVIEW_BYTES`, and with none for anything but a regular file."""
        if name not in self._previews:
            first_bytes = b""
            if file := self.file(name):
                with closing(self.source.open(file)) as stream:
                    first_bytes = read_fully(stream, PREVIEW_BYTES)
            self._previews[name] = Preview(name, first_bytes)
        return self._previews[name]


class Detected(NamedTuple):
    """One handoff in a listing."""

    # Its main file. Outside a batch it may be in a folder below, as "folder/name".
    report: str
    owns: tuple[str, ...] = ()  # the other files and folders beside it that are, or would be, part of it
    # The folder stands for it: that is its name in a batch, and `verify` looks no further.
    is_whole_folder: bool = False
    refusal: EvidenceError | None = None  # why it cannot be verified, if it is recognised only to say so
    may_own_more: bool = False  # `owns` may lack some, because the folder could not be listed.
    parts: tuple[str, ...] = ()  # those of `owns` that are handoffs too; each gets a line in a batch
    merged: tuple[str, ...] = ()  # the paths of handoffs below that were merged into it, which a batch skips


class Part(NamedTuple):
    """What came of verifying one part of a handoff."""

    facts: Facts | None
    findings: tuple[Finding, ...]
    identity: Sequence[Any] | None = None  # its place in the whole. A batch may pass it through JSON.
    may_be_superseded: bool = False
    hashes: FileHashes | None = None  # A batch adds them, since it gives each part a reader of its own.


def is_fault(finding: Finding) -> bool:
    """Whether it is an error that counts even in a part whose figures are not used."""
    return finding.severity == "error" and finding.code != "NOTHING_CHECKED"


class Handoff(NamedTuple):
    """What a format's `verify` is given. It returns `Facts`, or None after an error finding.

    A member of an archive may be unable to seek. `_io.random_access` opens any file so that it can.
    """

    reader: HashingReader  # of the folder that holds the report
    report: str  # the name of the main file
    max_cases: int = DEFAULT_MAX_CASES  # how many failing cases will be shown with their recorded error
    texts: "TextFile | None" = None  # for `RunBuilder`. None unless questions and answers are to be shown.
    with_responses: bool = False  # Whether `RunBuilder` is to be given digests of responses and answers.
    samples: Mapping[str, str] = {}  # the file that the receiver names as a task's samples, by task
    parts: Mapping[str, Part] | None = None  # by name, where a batch has read them already


class Format(NamedTuple):
    name: str  # for people
    package: str  # the `__name__` of its folder
    looks_like: str  # what its evidence is, for the message that none was found
    kinds: tuple[Kind, ...]
    schema_version: str  # of its results
    scope: str  # what its results show, and what they do not
    file_bytes: int  # the limit on one file, and so on what is kept of it from a stream

    # The rest are for a format whose files have fixed names.
    reserved_names: frozenset[str] = frozenset()  # They mean its evidence, so no output may take one.
    inner_folders: str = ""  # a pattern for names of folders that are only ever part of a handoff
    depth: int = 1  # the most steps in the path of a file that it reads

    part_format: "Format | None" = None  # that of its parts, if it has any
    notes_in_totals: tuple[str, ...] = ()  # the codes of the notes that a batch's totals list

    def detect(self, listing: Listing) -> Iterable[Detected]:
        return cast("Iterable[Detected]", import_module(f"{self.package}.detect").detect(listing))

    def may_read(self, file: Preview) -> bool:
        return bool(import_module(f"{self.package}.detect").may_read(file))

    def verify(self, handoff: Handoff, findings: Findings) -> Facts | None:
        return cast("Facts | None", import_module(f"{self.package}.verify").verify(handoff, findings))

    def read_part(self, handoff: Handoff, allows_unchecked: bool) -> Part:
        return cast("Part", import_module(f"{self.package}.parts").read_part(handoff, allows_unchecked))

    def superseded(self, parts: Mapping[str, Part]) -> dict[str, Finding]:
        return cast("dict[str, Finding]", import_module(f"{self.package}.parts").superseded(parts))
