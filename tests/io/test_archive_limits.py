import gzip
import io
import tarfile
from contextlib import closing

import pytest

from stream_verify import verify
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import ARCHIVE
from stream_verify._engine.recognise import Formats
from stream_verify._io.archives.unpack import Unpacker
from tests.evidence import handoff
from tests.formats.evalarc.test_limits import MIB, assert_refused
from tests.io.packing import PACKERS, Pipe, gztarred, members_of, tarred, zipped

MEMBERS = members_of(handoff("evaluation"))

each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def listed(stream, **lower_limits):
    with closing(Unpacker(Formats(), ARCHIVE._replace(**lower_limits))) as unpacker:
        return len(list(unpacker.open_stream(stream, "archive").members()))


@each_packer
def test_members_and_the_folders_that_their_names_imply(pack):
    packed = pack([*MEMBERS, ("a/b/c", b"")])
    assert listed(io.BytesIO(packed), members=4) == 2
    with pytest.raises(EvidenceError, match="limit of 3 "):
        listed(io.BytesIO(packed), members=3)


def test_a_zips_list_of_members():
    packed = zipped([("a" * 1000, b"")])
    assert listed(io.BytesIO(packed), directory_bytes=1046) == 1
    with pytest.raises(EvidenceError, match="limit of 1,045 bytes for a zip's list"):
        listed(io.BytesIO(packed), directory_bytes=1045)


@pytest.mark.parametrize(
    "packed",
    [
        gztarred([*MEMBERS, ("unread.log", bytes(MIB))]),
        gzip.compress(tarred(MEMBERS) + bytes(MIB)),
        gzip.compress(zipped([*MEMBERS, ("unread.log", bytes(MIB))], method=0)),
    ],
    ids=["a member", "padding", "a zip"],
)
def test_unpacked_bytes_count_even_if_nothing_reads_them(packed):
    assert listed(Pipe(packed), unpacked_bytes=2 * MIB)
    with pytest.raises(EvidenceError, match="limit of 1 MiB"):
        listed(Pipe(packed), unpacked_bytes=MIB)


@pytest.mark.parametrize(
    "pack", [*PACKERS.values(), lambda members: gzip.compress(members[0][1], 1)], ids=[*PACKERS, "gz"]
)
def test_a_files_size_is_counted_as_it_comes_out(pack):
    ((name, content),) = MEMBERS
    assert verify(io.BytesIO(pack([(name, content.ljust(64 * MIB))]))).ok
    assert_refused(verify(io.BytesIO(pack([(name, content.ljust(64 * MIB + 1))]))), "64 MiB")


@each_packer
def test_a_members_name(pack):
    assert verify(io.BytesIO(pack([*MEMBERS, ("x" * 4096, b"")]))).ok
    assert_refused(verify(io.BytesIO(pack([*MEMBERS, ("x" * 4097, b"")]))), "4,096 characters")


@pytest.mark.parametrize("comment", ["x" * 70_000, "1" * 60_000], ids=["long", "slow to parse"])
def test_a_tar_header(comment):
    member = tarfile.TarInfo("notes")
    member.pax_headers = {"comment": comment}
    assert_refused(verify(io.BytesIO(tarred([*MEMBERS, (member, b"")]))), "64 KiB")
