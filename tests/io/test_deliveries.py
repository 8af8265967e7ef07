"""An honest handoff, in the wrappings that real tools give it."""

import bz2
import gzip
import lzma
import struct
import subprocess
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest

from stream_verify import verify, verify_many
from tests.conftest import COMMAND
from tests.evidence import codes, found, handoff, needs, only_error
from tests.io.packing import members_of, zipped, zstd

SUITE = members_of(handoff("suite"))
((_, REPORT),) = members_of(handoff("evaluation"))
COMPRESSORS = {"gz": gzip.compress, "zst": zstd.compress, "xz": lzma.compress, "bz2": bz2.compress}
SKIPPABLE = struct.pack("<III", 0x184D2A5E, 4, 0)
END_BLOCK = bytes(512)


def entry(name, content=b"", type=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname = len(content), type, target
    return info.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)


def entries(members):
    return b"".join(entry(*member) for member in members)


def hard_link(name, target):
    return entry(name, type=tarfile.LNKTYPE, target=target)


def in_frames(content, compress, between=b""):
    return b"".join(between + compress(part) for part in (content[:99], content[99:]))


def zipped_by(method, compress, members):
    """`zipfile` cannot write every method, so the members are stored compressed and then relabelled."""
    content = bytearray(zipped([(name, compress(data)) for name, data in members], zipfile.ZIP_STORED))
    record = 0
    for _, data in members:
        record = content.index(b"PK\1\2", record + 1)
        struct.pack_into("<H", content, record + 10, method)
        struct.pack_into("<I", content, record + 16, zlib.crc32(data))
        struct.pack_into("<I", content, record + 24, len(data))
    return bytes(content)


TAR = entries(SUITE) + 2 * END_BLOCK
(FIRST_NAME, FIRST), *REST = SUITE
WRAPPINGS = {
    "root-entry.zip": zipped([("/", b""), *SUITE]),
    "one-end-block.tar": entries(SUITE) + END_BLOCK,
    "labelled.tar": entry("nightly backup", type=b"V") + TAR,
    "hard-link.tar": entry("store/1f", FIRST) + hard_link(FIRST_NAME, "store/1f") + entries(REST) + END_BLOCK,
    "twice.tar.gz": gzip.compress(gzip.compress(TAR)),
    "parallel.tzst": in_frames(TAR, zstd.compress, SKIPPABLE),
    "zstd-members.zip": zipped_by(93, lambda data: in_frames(data, zstd.compress, SKIPPABLE), SUITE),
    "xz-members.zip": zipped_by(95, lzma.compress, SUITE),
    "bzip2-members.zip": zipped(SUITE, zipfile.ZIP_BZIP2),
}
for suffix, compress in COMPRESSORS.items():
    WRAPPINGS[f"suite.tar.{suffix}"] = compress(TAR)
    WRAPPINGS[f"frames.tar.{suffix}"] = in_frames(TAR, compress)
    WRAPPINGS[f"no-end-block.tar.{suffix}"] = compress(entries(SUITE))
    WRAPPINGS[f"hard-link.tar.{suffix}"] = compress(WRAPPINGS["hard-link.tar"])

each_compressor = pytest.mark.parametrize(("suffix", "compress"), COMPRESSORS.items(), ids=COMPRESSORS)


@pytest.mark.parametrize("name", WRAPPINGS)
def test_the_result_is_that_of_the_folder_and_a_batch_finds_it(verify_bytes, tmp_path, check, name):
    result = verify_bytes(WRAPPINGS[name], name)
    assert [(item.path, item.ok) for item in verify_many(tmp_path)] == [(str(tmp_path / name), True)]
    assert result.to_dict() == check("suite").to_dict()


@each_compressor
def test_a_compressed_report(verify_bytes, check, suffix, compress):
    assert (
        verify_bytes(compress(REPORT), f"evaluation.json.{suffix}").to_dict() == check("evaluation").to_dict()
    )


@each_compressor
def test_a_report_under_another_name_in_a_compressed_tar(tmp_path, suffix, compress):
    archive = tmp_path / f"all.tar.{suffix}"
    archive.write_bytes(compress(entries([("runs/run7.json", REPORT), ("runs/run8", REPORT)])))
    assert verify(f"{archive}!/runs/run7.json").ok
    assert verify(f"{archive}!/runs/run8").ok


@needs("tar")
@pytest.mark.parametrize("flags", ["-V nightly", "-g ../snapshot", "-z -V nightly -g ../snapshot"])
def test_gnu_tars_labels_listings_and_hard_links(save, verify_bytes, flags):
    folder = save("suite")
    script = f"for name in a z; do ln suite.json $name; done; tar cf - {flags} ."
    content = subprocess.run(script, shell=True, cwd=folder, capture_output=True, check=True).stdout
    assert verify_bytes(content).to_dict() == verify(folder).to_dict()


def test_a_leading_slash_is_dropped_with_a_note(verify_bytes, check):
    members = members_of(handoff("suite"), "/")
    result = verify_bytes(zipped(members))
    assert (result.ok, codes(result, "note")) == (True, ["LEADING_SLASH"])
    assert result.to_dict()["files"] == check("suite").to_dict()["files"]
    for name in ("suite.json", "/../x"):
        assert codes(verify_bytes(zipped([*members, (name, b"{}")]))) == ["ARCHIVE_UNSAFE"]


@pytest.mark.parametrize(
    "content", [entries(SUITE), in_frames(entries(SUITE), gzip.compress)], ids=["tar", "frames"]
)
def test_a_tar_with_nothing_to_show_that_it_is_whole(verify_bytes, content):
    assert codes(verify_bytes(content)) == ["ARCHIVE_DAMAGED"]


@pytest.mark.parametrize("target", ["later", "jobs", "link"])
def test_a_hard_link_to_anything_but_an_earlier_file(verify_bytes, target):
    content = entries(SUITE) + hard_link("link", target) + entry("later") + END_BLOCK
    assert found(verify_bytes(content)) == [("ARCHIVE_UNSAFE", "link", "")]


@each_compressor
def test_compressed_data_that_is_cut_off_or_followed_by_more(verify_bytes, suffix, compress):
    content = compress(TAR)
    for damaged in (content[:-1], content[: len(content) // 2], content + b"more than padding"):
        assert codes(verify_bytes(damaged, f"run.tar.{suffix}")) == ["ARCHIVE_DAMAGED"]


def zstd_with_window(bits):
    """One frame, whose one block is stored."""
    block = (len(REPORT) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\0%c" % (bits - 10 << 3) + block + REPORT


def xz_with_dictionary(bits):
    content = bytearray(lzma.compress(REPORT))
    content[16] = 2 * (bits - 12)  # in the block's header, which its CRC follows
    struct.pack_into("<I", content, 20, zlib.crc32(content[12:20]))
    return bytes(content)


@pytest.mark.parametrize("with_window", [zstd_with_window, xz_with_dictionary])
def test_the_limit_on_a_decoders_window(verify_bytes, with_window):
    assert verify_bytes(with_window(27)).ok
    finding = only_error(verify_bytes(with_window(28)))
    assert (finding.code, "128 MiB" in finding.message) == ("LIMIT_EXCEEDED", True)


def test_the_limit_on_layers_of_compression(verify_bytes):
    content = gzip.compress(zstd.compress(bz2.compress(TAR)))
    assert verify_bytes(content).ok
    assert codes(verify_bytes(gzip.compress(content))) == ["LIMIT_EXCEEDED"]


@each_compressor
def test_memory_does_not_grow_with_what_is_unpacked(tmp_path, suffix, compress):
    archive = tmp_path / f"run.tar.{suffix}"
    archive.write_bytes(compress(TAR) + 4 * compress(bytes(2**24)))
    tracemalloc.start()
    try:
        assert verify(archive).ok
        assert tracemalloc.get_traced_memory()[1] < 2**24  # xz's dictionary is half of that
    finally:
        tracemalloc.stop()


def test_a_zip_under_a_reports_name(save):
    folder = save({"evaluation.json": zipped([("evaluation.json", REPORT)])})
    assert "is a zip file" in only_error(verify(folder)).message
    assert verify(folder / "evaluation.json").ok


@pytest.mark.parametrize("name", ["run.zip", "run.tar.zst", "evaluation.json.gz"])
@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ('{"message": "Bad credentials"}', "ARCHIVE_DAMAGED", "Bad credentials"),
        ("<?xml version='1.0'?><Error>AccessDenied", "ARCHIVE_DAMAGED", "is not a zip"),
        ("<!DOCTYPE html>", "HTML_PAGE", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS_POINTER", "Git LFS"),
        ("/annex/objects/SHA256E-s9--00.zip\n", "CONTENT_NOT_FETCHED", "git annex get"),
        ("", "FILE_EMPTY", "is empty"),
    ],
)
def test_a_failed_download_under_an_archives_name(save, name, content, code, words):
    folder = save({name: content})
    for result in (verify(folder / name), *verify_many(folder)):
        assert (only_error(result).code, words in only_error(result).message) == (code, True)


def test_a_report_that_a_download_has_unpacked_but_not_renamed(save):
    assert verify(save({"evaluation.json.gz": REPORT}) / "evaluation.json.gz").ok


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"evaluation.json": "/annex/objects/SHA256E-s9--00.json\n"}, "git annex get"),
        ({"evaluation.json.dvc": "outs:\n"}, "dvc pull"),
        ({"run.dvc": "outs:\n", "README": ""}, "dvc pull"),
        ({name.replace("plan.json", "plan.json.dvc"): data for name, data in SUITE}, "dvc pull"),
    ],
)
def test_content_that_was_not_fetched(save, files, advice):
    folder = save(files)
    for result in (verify(folder), *verify_many(folder)):
        assert (only_error(result).code, advice in only_error(result).message) == (
            "CONTENT_NOT_FETCHED",
            True,
        )


@needs("bash")
@pytest.mark.parametrize("verb", ["verify", "batch"])
@pytest.mark.parametrize("content", [REPORT, WRAPPINGS["suite.tar.zst"]], ids=["report", "archive"])
def test_process_substitution(verb, content):
    script = ["bash", "-c", '"$@" <(cat)', "bash", *COMMAND, verb]
    assert subprocess.run(script, input=content, capture_output=True).stdout.startswith(b"PASS")
