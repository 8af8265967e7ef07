"""Both hashes are right, whichever thread computes which."""

import hashlib
import random
from contextlib import closing

import pytest
from blake3 import blake3

from stream_verify._io.folder import Folder
from stream_verify._io.interface import File
from stream_verify._io.reader import CHUNK_BYTES, HashingReader


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("size", [0, 1, 9 * CHUNK_BYTES + 1])
def test_a_file_that_is_only_hashed_and_one_that_is_parsed(tmp_path, threads, size):
    content = random.Random(0).randbytes(size)
    (tmp_path / "file").write_bytes(content)
    expected = (hashlib.sha256(content).hexdigest(), size, blake3(content).hexdigest())
    folder = Folder(str(tmp_path))
    file = File("file", folder.entry("file"))
    with closing(HashingReader(folder, threads)) as reader:
        assert reader.hash(file) == expected
    with closing(HashingReader(folder, threads)) as reader:
        assert b"".join(reader.chunks(file)) == content
        assert reader.hashes == {"file": expected}
