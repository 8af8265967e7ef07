"""A read-only verifier for AI-evaluation evidence: do its claims follow from its records?"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from stream_verify._core.version import VERSION as _VERSION

__version__ = _VERSION
__all__ = [
    "Case",
    "DiffResult",
    "Finding",
    "NotVerified",
    "Policy",
    "Result",
    "Run",
    "SealedResult",
    "TableResult",
    "cases",
    "check_sealed",
    "diff",
    "table",
    "verify",
    "verify_many",
]

if _TYPE_CHECKING:
    from stream_verify._core.findings import Finding
    from stream_verify._core.records import Run
    from stream_verify._core.result import Result
    from stream_verify._engine.api import verify
    from stream_verify._engine.batch.api import verify_many
    from stream_verify._engine.cases import Case, NotVerified, cases
    from stream_verify._engine.diff import DiffResult, diff
    from stream_verify._engine.table.api import table
    from stream_verify._engine.table.result import TableResult
    from stream_verify._formats.sealed.api import SealedResult, check_sealed
    from stream_verify._policy.policy import Policy
else:
    # Loaded on first use, so that each command starts with only what it needs.
    _HOMES = {
        "Case": "_engine.cases",
        "DiffResult": "_engine.diff",
        "Finding": "_core.findings",
        "NotVerified": "_engine.cases",
        "Policy": "_policy.policy",
        "Result": "_core.result",
        "Run": "_core.records",
        "SealedResult": "_formats.sealed.api",
        "TableResult": "_engine.table.result",
        "cases": "_engine.cases",
        "check_sealed": "_formats.sealed.api",
        "diff": "_engine.diff",
        "table": "_engine.table.api",
        "verify": "_engine.api",
        "verify_many": "_engine.batch.api",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
