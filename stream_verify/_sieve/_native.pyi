from stream_verify._model.limits import JsonLimits
from stream_verify._sieve.interface import Batch, Rejection
from stream_verify._sieve.shape import FlatNode

class NativeSieve:
    def __init__(
        self, nodes: tuple[FlatNode, ...], limits: JsonLimits, rejection: type[Rejection], /
    ) -> None: ...
    def feed(self, chunk: bytes, /) -> list[Batch]: ...
    def finish(self) -> bytes: ...
