"""Tell by a file's first bytes how it is packed. Every start imports this, so it imports no decoder."""

SNIFFED_BYTES = 512  # one tar header

_SIGNATURES = {
    "zip": (b"PK\3\4", b"PK\5\6", b"PK\7\b"),
    "gzip": (b"\x1f\x8b",),
    # A frame, or one of the sixteen kinds of skippable frame
    "zstd": (b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % first for first in range(0x50, 0x60))),
    "xz": (b"\xfd7zXZ",),
    "bzip2": (b"BZh",),
    "lz4": (b"\x04\x22\x4d\x18", b"\x02\x21\x4c\x18"),
    "lzip": (b"LZIP",),
    "lzop": (b"\x89LZO",),
    "compress": (b"\x1f\x9d",),
    "7z": (b"7z\xbc\xaf",),
    "rar": (b"Rar!",),
}


def packing_of(first_bytes: bytes) -> str | None:
    if _is_tar_header(first_bytes[:SNIFFED_BYTES]):  # It starts with a name, which could be any signature.
        return "tar"
    return next((name for name, starts in _SIGNATURES.items() if first_bytes.startswith(starts)), None)


def _is_tar_header(block: bytes) -> bool:
    """Only the checksum is common to all kinds of tar. It counts its own field as spaces."""
    checksum = sum(block[:148] + b" " * 8 + block[156:])
    return len(block) == SNIFFED_BYTES and block[148:156].strip(b"\0 ").lstrip(b"0") == b"%o" % checksum
