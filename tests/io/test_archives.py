import gzip
import io
import random
import stat
import struct
import subprocess
import tarfile
import zipfile

import pytest

from stream_verify import verify
from tests.conftest import process
from tests.evidence import KINDS, codes, found, handoff, needs, only_error
from tests.io.packing import PACKERS, gztarred, members_of, tarred, zipped

SUITE = members_of(handoff("suite"))
each_format = pytest.mark.parametrize("suffix", PACKERS)


def without_notes(result):
    assert result.verified, result.findings
    return {**result.to_dict(), "findings": None}


@each_format
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_is_that_of_the_folder(save, verify_bytes, kind, suffix):
    result = verify_bytes(PACKERS[suffix](members_of(handoff(kind))), f"evidence.{suffix}")
    assert result.to_dict() == verify(save(kind)).to_dict()


@each_format
@pytest.mark.parametrize(
    "members",
    [
        pytest.param(members_of(handoff("suite"), "run 17/"), id="wrapper"),
        pytest.param(members_of(handoff("suite"), "./"), id="dot"),
        pytest.param([(f"run/{name}".replace("/", "\\"), data) for name, data in SUITE], id="backslash"),
        pytest.param(random.Random(0).sample(SUITE, len(SUITE)), id="shuffled"),
        pytest.param(
            [*members_of(handoff("suite"), "é/"), ("__MACOSX/é/._a", b""), ("é/jobs/.DS_Store", b"")],
            id="litter",
        ),
        pytest.param([("inner.zip", zipped(SUITE))], id="zip inside"),
        pytest.param([("inner.tar.gz", gztarred(SUITE)), (".DS_Store", b"")], id="tar.gz inside"),
    ],
)
def test_ordinary_layouts(save, verify_bytes, suffix, members):
    assert without_notes(verify_bytes(PACKERS[suffix](members))) == without_notes(verify(save("suite")))


def test_zip64_stored_members_and_gzip_in_several_members(verify_bytes):
    assert verify_bytes(zipped(SUITE, zip64=True)).ok
    assert verify_bytes(zipped(SUITE, zipfile.ZIP_STORED)).ok
    tar = tarred(SUITE)
    assert verify_bytes(gzip.compress(tar[:5000]) + gzip.compress(tar[5000:])).ok


def test_a_lone_evaluation_gzipped_or_piped(save, verify_bytes):
    ((_, content),) = members_of(handoff("evaluation"))
    expected = verify(save("evaluation")).to_dict()
    assert verify_bytes(gzip.compress(content), "evaluation.json.gz").to_dict() == expected
    assert process("verify", "-", "--json", input=content).json == expected


def test_an_open_file_is_read_from_where_it_stands_and_left_open():
    stream = io.BytesIO(b"skip" + zipped(SUITE))
    stream.seek(4)
    assert verify(stream).ok
    assert not stream.closed


@needs("zip", "tar", "git")
@pytest.mark.parametrize(
    "script",
    [
        "zip -qr - . | cat",
        "zip -qr -fz ../out.zip . && cat ../out.zip",
        'cd .. && zip -qr out.zip "$OLDPWD" && unzip -q out.zip -d x && cd "x/$OLDPWD" && zip -qr0 - .',
        "tar czf - . | zip -q | cat",
        "tar cf - .",
        "tar czf - --format=pax -C .. handoff-0",
        *(
            f"git init -q && git add . && git archive --format={form} --prefix=run/ $(git write-tree)"
            for form in ("zip", "tar", "tar.gz")
        ),
    ],
)
def test_archives_made_by_real_tools(save, verify_bytes, script):
    folder = save("suite")
    expected = without_notes(verify(folder))
    content = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, check=True).stdout
    assert without_notes(verify_bytes(content)) == expected
    assert process("verify", "-", input=content).exit_code == 0


@each_format
def test_a_fault_inside_is_found_as_in_a_folder(verify_bytes, suffix):
    files = handoff("suite")
    files["suite.json"]["accepted"] = True
    result = verify_bytes(PACKERS[suffix](members_of(files)))
    assert found(result) == [("CLAIM_MISMATCH", "suite.json", "/accepted")]


@each_format
@pytest.mark.parametrize(
    "name",
    ["suite.json", "./plan.json", "jobs", "plan.json/x", "../x", "a/../b", "..\\x", "/suite.json", "C:\\x"],
)
def test_a_name_that_could_mislead(verify_bytes, suffix, name):
    assert found(verify_bytes(PACKERS[suffix]([*SUITE, (name, b"{}")]))) == [("ARCHIVE_UNSAFE", name, "")]


def test_a_name_that_nul_cuts_short(verify_bytes):
    content = zipped([*SUITE, ("suite.json?x", b"{}")]).replace(b"json?x", b"json\0x")
    assert codes(verify_bytes(content)) == ["ARCHIVE_UNSAFE"]


@pytest.mark.parametrize("type_", [tarfile.SYMTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE])
def test_links_and_devices_in_a_tar(verify_bytes, type_):
    info = tarfile.TarInfo("notes")
    info.type, info.linkname = type_, "suite.json"
    assert found(verify_bytes(tarred([*SUITE, (info, b"")]))) == [("ARCHIVE_UNSAFE", "notes", "")]


def test_a_link_in_a_zip(verify_bytes):
    info = zipfile.ZipInfo("notes")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert found(verify_bytes(zipped([*SUITE, (info, b"/etc")]))) == [("ARCHIVE_UNSAFE", "notes", "")]


@needs("zip", "tar")
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("zip -qr -P secret - .", "encrypted"),
        ("truncate -s 1G evaluation.json && tar cSf - .", "sparse"),
        ("truncate -s 1G evaluation.json && tar cSf - --format=pax .", "sparse"),
    ],
)
def test_encrypted_and_sparse_members(save, verify_bytes, script, cause):
    made = subprocess.run(["bash", "-c", script], cwd=save("evaluation"), capture_output=True, check=True)
    finding = only_error(verify_bytes(made.stdout))
    assert finding.code == "ARCHIVE_UNSUPPORTED"
    assert cause in finding.message
    assert finding.file.endswith("evaluation.json")


@pytest.mark.parametrize(
    ("content", "method"),
    [
        (zipped(SUITE, zipfile.ZIP_LZMA), "lzma"),
        (b"\x04\x22\x4d\x18" + bytes(99), "lz4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_method_is_named(verify_bytes, content, method):
    finding = only_error(verify_bytes(content))
    assert finding.code == "ARCHIVE_UNSUPPORTED"
    assert method in finding.message


@pytest.mark.parametrize(
    ("offset", "delta", "cause"),
    [
        (16, 1, "bad CRC"),
        (24, 1, "declared size"),
        (24, -1, "declared size"),
        (20, -9, "is cut off"),
        (42, 1, "header"),
        (20, 10**6, "outside"),
    ],
)
def test_a_zip_whose_directory_is_wrong(verify_bytes, offset, delta, cause):
    content = bytearray(zipped(SUITE))
    field = content.index(b"PK\1\2") + offset
    struct.pack_into("<I", content, field, struct.unpack_from("<I", content, field)[0] + delta)
    finding = only_error(verify_bytes(bytes(content)))
    assert (finding.code, finding.file) == ("ARCHIVE_DAMAGED", "suite.json")
    assert cause in finding.message


def test_a_bad_crc_at_the_end_of_a_tar_gz(verify_bytes):
    content = gztarred(SUITE)
    assert codes(verify_bytes(content[:-8] + bytes(4) + content[-4:])) == ["ARCHIVE_DAMAGED"]


@each_format
def test_an_archive_that_is_cut_off(verify_bytes, suffix):
    content = PACKERS[suffix]([*SUITE, ("unread.txt", b"x" * 2000)])
    end = len(content.rstrip(b"\0")) + 500 if suffix == "tar" else len(content) - 1
    for size in [*range(512, end, 1536 if suffix == "tar" else 701), end]:
        assert codes(verify_bytes(content[:size])) == ["ARCHIVE_DAMAGED"], size


def test_a_tar_that_goes_on_after_its_end(verify_bytes):
    assert codes(verify_bytes(tarred(SUITE) + tarred([("suite.json", b"{}")]))) == ["ARCHIVE_DAMAGED"]


@pytest.mark.parametrize("suffix", ["zip", "tar.gz"])
def test_a_flipped_bit_never_changes_what_is_verified(suffix):
    content = PACKERS[suffix](members_of(handoff("comparison")))
    fingerprint = verify(io.BytesIO(content)).to_dict()["fingerprint"]
    for place in [*range(0, len(content), 11), *range(len(content) - 220, len(content))]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        result = verify(io.BytesIO(damaged))
        assert result.to_dict().get("fingerprint", fingerprint) == fingerprint
        assert "INTERNAL_ERROR" not in codes(result)


@each_format
def test_an_archive_of_many_points_to_batch_and_its_parts_have_paths(tmp_path, suffix):
    archive = tmp_path / f"all.{suffix}"
    inner = ("more/run-3.zip", zipped(SUITE))
    runs = [*members_of(handoff("suite"), "run-1/"), *members_of(handoff("evaluation"), "run-2/"), inner]
    archive.write_bytes(PACKERS[suffix](runs))
    assert "stream-verify batch" in only_error(verify(archive)).message
    for path in ("run-1", "run-2/evaluation.json", "more/run-3.zip"):
        assert verify(f"{archive}!/{path}").ok
    assert codes(verify(f"{archive}!/run-4")) == ["FILE_MISSING"]


def test_a_zip_with_content_that_it_does_not_list(verify_bytes):
    good, bad = zipped(SUITE), zipped([("evaluation.json", b"{")])
    outer = zipped([("good.zip", good), ("bad.zip", bad)], zipfile.ZIP_STORED)
    for content in (bad + good, outer[: outer.index(good) + len(good) + 9]):
        assert "does not match its content" in only_error(verify_bytes(content)).message


def test_a_file_that_is_only_named_like_an_archive(tmp_path):
    for name, content in (("zeros.zip", bytes(999)), ("short.tar", tarred(SUITE)[:300])):
        (tmp_path / name).write_bytes(content)
        assert codes(verify(tmp_path / name)) == ["ARCHIVE_DAMAGED"]


@needs("zip")
def test_accents_in_names_that_zip_does_not_flag(save):
    folder = save({f"été/{path}": content for path, content in handoff("suite").items()})
    subprocess.run(["zip", "-qr", "all.zip", "été"], cwd=folder, check=True)
    assert verify(folder / "all.zip!/été").ok


def test_a_zip_that_is_padded_or_has_names_in_two_encodings(verify_bytes):
    """bsdtar pads what it writes to a pipe. On Windows, 7-Zip gives a name in UTF-8 in an extra field."""
    info = zipfile.ZipInfo("r?sum?.txt")
    info.extra = struct.pack("<HHBI", 0x7075, 17, 1, 0) + "résumé.txt".encode()
    assert verify_bytes(zipped([*SUITE, (info, b"")]) + bytes(5000)).ok


def test_a_zip_that_ends_inside_its_comment_or_has_an_overlong_extra_field(verify_bytes):
    assert codes(verify_bytes(zipped(SUITE)[:-2] + b"\x09\0short")) == ["ARCHIVE_DAMAGED"]
    info = zipfile.ZipInfo("notes.txt")
    info.extra = struct.pack("<HHI", 0xCAFE, 4, 0)
    content = zipped([*SUITE, (info, b"")]).replace(info.extra, struct.pack("<HHI", 0xCAFE, 9, 0))
    assert codes(verify_bytes(content)) == ["ARCHIVE_DAMAGED"]
