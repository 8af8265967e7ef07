"""Read a small XML report into plain elements."""

import codecs
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.backend import native
from stream_verify._scan.damage import cut_off, ends_early, reading

_DECLARATION = re.compile(r"<!(DOCTYPE|ENTITY)", re.IGNORECASE)
_VERSION = re.compile(r"""\A(<\?xml\s+version\s*=\s*["'])[\w.-]*""", re.ASCII)
_OVERLAP = len("<!DOCTYPE")
# An attribute's value; or else the end of a tag, a comment, CDATA or an instruction, with the text after it.
_ATTRIBUTE = re.compile(
    rb"""(=)\s*(?:"[^"]*"|'[^']*')|(?:>|<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z))[^<]*""",
    re.DOTALL,
)


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    text: str  # all of its own, between its children too
    children: list["Element"]
    line: int | None = None


class _Screened:
    """What lxml reads from. It refuses what the parser would act on before we could stop it."""

    def __init__(self, chunks: Iterator[bytes], file: File) -> None:
        self._texts = codecs.iterdecode(chunks, "utf-8-sig")
        self._file = file
        self._tail = ""
        self.is_finished = False
        self.has_whole_root = False

    def read(self, _: int) -> bytes:
        try:
            text = next(self._texts, "")
        except UnicodeDecodeError as error:
            raise cut_off(self._file) if ends_early(error) else self._not_utf8() from None
        if "\0" in text or (not self._tail and text.startswith("\ufeff")):
            raise self._not_utf8()
        if _DECLARATION.search(self._tail + text):
            raise EvidenceError("XML_DOCTYPE", self._file.path, "has a DTD or an entity declaration")
        if not self._tail:
            text = _VERSION.sub(r"\g<1>1.0", text)  # The format ignores what the declaration says.
        self._tail = (self._tail + text)[-_OVERLAP:]
        self.is_finished = not text
        return text.encode()

    def _not_utf8(self) -> EvidenceError:
        return EvidenceError("ENCODING", self._file.path, "is not UTF-8, which the format requires of XML")


def read_xml(reader: HashingReader, file: File) -> Element:
    """The file's root element. The file is held whole, so the caller limits its size."""
    # lxml takes 4 MiB. It is loaded this late so that it can have the memory that earlier work has freed.
    if native and "lxml.etree" not in sys.modules:
        native.return_free_memory()
    from lxml import etree

    with reading(reader, file) as chunks:
        content = list(chunks)
        # The parser builds all of an element's attributes at once, so they are counted first.
        attribute_count = _ATTRIBUTE.findall(b"".join(content)).count(b"=")
        refuse_past(limits.XML_ATTRIBUTES, attribute_count, "attributes", file.path)
        screened = _Screened(iter(content), file)
        try:
            return _build(screened, file)
        except etree.XMLSyntaxError as error:
            if screened.is_finished and not screened.has_whole_root:
                raise cut_off(file, error.lineno) from None
            raise EvidenceError(
                "XML_SYNTAX", file.path, f"is not valid XML: {error.msg}", line=error.lineno
            ) from None


def _build(screened: _Screened, file: File) -> Element:
    from lxml import etree

    events = etree.iterparse(  # type: ignore[call-overload]
        screened,
        events=("start", "end"),
        encoding="utf-8",
        resolve_entities="internal",  # With False, an undefined entity can restart the parse unseen.
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    open_children: list[list[Element]] = [[]]
    element_count = 0
    for event, node in events:
        if event == "start":
            element_count += 1
            refuse_past(limits.XML_ELEMENTS, element_count, "elements", file.path)
            open_children.append([])
        else:
            text = "".join(filter(None, [node.text, *(child.tail for child in node)]))
            children = open_children.pop()
            open_children[-1].append(Element(node.tag, dict(node.items()), text, children, node.sourceline))
            node.clear(keep_tail=True)
            screened.has_whole_root = len(open_children) == 1
    return open_children[0][0]
