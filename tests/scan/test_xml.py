from contextlib import closing

import pytest

from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import XML_ATTRIBUTES
from stream_verify._io.folder import Folder
from stream_verify._io.interface import File
from stream_verify._io.reader import HashingReader
from stream_verify._scan.xml_file import read_xml


def read(folder, text):
    (folder / "a.xml").write_text(text)
    source = Folder(str(folder))
    with closing(HashingReader(source, 1)) as reader:
        return read_xml(reader, File("a.xml", source.entry("a.xml")))


@pytest.mark.parametrize(
    "form",
    ["<a><!-- <b {} --></a>", "<a><![CDATA[<b {}]]></a>", "<?b <b {}?><a/>", "<a>{}</a>", '<a b=">{}"/>'],
)
def test_what_only_looks_like_an_attribute_is_not_counted(tmp_path, form):
    assert read(tmp_path, form.format("c='' " * (XML_ATTRIBUTES + 1))).tag == "a"


@pytest.mark.parametrize("start", ["<a", "<!-- ' \" --><a", '<a z=">"', "<b>'<![CDATA[<!--]]><a"])
def test_too_many_attributes(tmp_path, start):
    with pytest.raises(EvidenceError, match="5,000 attributes"):
        read(tmp_path, start + "".join(f" a{number} = ''" for number in range(XML_ATTRIBUTES + 1)) + "/>")
