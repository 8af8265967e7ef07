"""`hf://`, with a stand-in that streams and fetches blocks as the Hub's file system does."""

import io
import random
import zipfile

import fsspec
import pytest
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

from stream_verify import verify
from tests.evidence import handoff
from tests.io.packing import members_of, tarred, zipped

((_, REPORT),) = members_of(handoff("evaluation"))
LARGE = REPORT.ljust(12 * 2**20)
NOISE = ("noise", random.Random(0).randbytes(2**20))


class Streamed(io.BytesIO):
    def seek(self, *_):
        raise ValueError("Cannot seek streaming HF file")


class Blocks(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        self.fs.downloads.append((start, end))
        return self.fs.content[start:end]


class Hub(AbstractFileSystem):
    protocol = "hf"

    def info(self, path, **_):
        return {"name": path, "type": "file", "size": len(self.content)}

    def ls(self, path, **_):
        return []

    def _open(self, path, mode, block_size, **_):
        if block_size:
            return Blocks(self, path, mode, block_size)
        self.downloads.append("stream")
        return Streamed(self.content)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("evaluation.json", lambda: LARGE),
        ("run.tar", lambda: tarred([("evaluation.json", LARGE)])),
        ("run.zip", lambda: zipped([NOISE, ("evaluation.json", LARGE)], zipfile.ZIP_STORED)),
    ],
)
def test_a_large_file_takes_few_downloads(monkeypatch, name, pack):
    monkeypatch.setattr(fsspec.core, "url_to_fs", lambda url, **_: (hub, url.removeprefix("hf://")))
    hub = Hub(skip_instance_cache=True)
    hub.content, hub.downloads = pack(), []
    assert verify(f"hf://datasets/name/runs/{name}").ok
    assert len(hub.downloads) <= (2 if name == "evaluation.json" else 7), hub.downloads
