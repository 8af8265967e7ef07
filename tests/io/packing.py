"""Archives in memory, with whatever names and oddities a test needs."""

import io
import json
import sys
import tarfile
import warnings
import zipfile

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


def members_of(files, prefix=""):
    """As `save` would write them."""

    def encode(content):
        if isinstance(content, bytes):
            return content
        return (content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode()

    return [(prefix + name, encode(content)) for name, content in files.items()]


def zipped(members, method=zipfile.ZIP_DEFLATED, zip64=False):
    output = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(output, "w", method) as archive:
        warnings.simplefilter("ignore")  # of a name that is there twice
        for name, content in members:
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return output.getvalue()


def tarred(members, mode="w", **options):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode=mode, **options) as archive:
        for name, content in members:
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return output.getvalue()


def gztarred(members):
    return tarred(members, "w:gz", compresslevel=1)


PACKERS = {"zip": zipped, "tar": tarred, "tar.gz": gztarred}


class Pipe(io.RawIOBase):
    """Cannot seek, and gives short reads."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._content.readinto(memoryview(buffer)[:333])
