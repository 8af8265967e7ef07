from stream_verify._core.limits import JsonLimits
from stream_verify._scan.interface import Batch, ScanError
from stream_verify._scan.portable.cell_hashes import digest_cells as digest_cells
from stream_verify._scan.portable.cell_hashes import hash_indented as hash_indented
from stream_verify._scan.portable.table import Column as Column
from stream_verify._scan.portable.table import Dictionary as Dictionary
from stream_verify._scan.portable.table import summarize_numbers as summarize_numbers
from stream_verify._scan.portable.table import unquote_strings as unquote_strings
from stream_verify._scan.shape import FlatNode

def return_free_memory() -> None: ...

class Scanner:
    def __init__(
        self, nodes: tuple[FlatNode, ...], limits: JsonLimits, allows_nan: bool, error: type[ScanError], /
    ) -> None: ...
    def feed(self, chunk: bytes, /) -> list[Batch]: ...
    def finish(self) -> bytes: ...
