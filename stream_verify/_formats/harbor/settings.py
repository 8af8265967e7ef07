"""The settings of a trial or a job, in a form that can be compared and is safe to show."""

from __future__ import annotations

import marshal
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from blake3 import blake3

from stream_verify._core.findings import refuse_past
from stream_verify._core.runs import Scalar
from stream_verify._core.text import name_some, shorten
from stream_verify._core.types import OBJECT
from stream_verify._formats.harbor import limits, records
from stream_verify._runs.settings import safe_settings
from stream_verify._scan.record import optional, record

Settings = frozenset[tuple[str, Scalar]]

_SECTIONS = record(dict.fromkeys(("agent", "verifier", "environment"), optional(OBJECT, {})))
_ADDED_RULES = ("override_error_policy", "extra_instructions", "extra_instruction_paths")
_AGENT = ("agent.name", "agent.import_path", "agent.model_name", "agent.kwargs")
_VERIFIER = ("verifier.disable", "verifier.import_path", "verifier.kwargs", "verifier.env")
_TOOLS = (
    *("agent.skills", "agent.mcp_servers", "agent.extra_allowed_hosts", "user_agent"),
    *("environment.type", "environment.import_path", "environment.extra_allowed_hosts"),
)
# Any other setting is shown as a digest, unless it is a number.
_SHOWN = {
    *("agent.name", "agent.import_path", "agent.model_name", "verifier.import_path"),
    *("environment.type", "environment.import_path", "override_error_policy"),
}


class Setup(NamedTuple):
    """A config's settings that are not at their defaults, so that releases which omit those give the same."""

    agent: Settings
    overrides: Settings  # of the task's own limits, instructions and error policy
    verifier: Settings
    tools: Settings
    model: str | None  # in full


class Setups:
    """Makes the `Setup` of each config in one job. Most trials have the same, which is then made once."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, Setup] = {}
        self._distinct: dict[Setup, Setup] = {}

    def of(self, config: Mapping[str, Any], file: str, *path: str) -> Setup:
        shared = dict(config)
        for name in records.OF_ONE_TRIAL:
            shared.pop(name, None)
        # Version 2 of `marshal` gives equal bytes for equal values, far faster than `json` does.
        digest = blake3(marshal.dumps(shared, 2)).digest()
        if digest not in self._by_digest:
            setup = _setup(shared, _SECTIONS.read(shared, file, path, shows_values=False))
            refuse_past(limits.OVERRIDES, len(setup.overrides), "overrides", file, path)
            self._by_digest[digest] = self._distinct.setdefault(setup, setup)
            refuse_past(limits.SETUPS, len(self._distinct), "different settings in a job", file)
        return self._by_digest[digest]


def _setup(config: Mapping[str, Any], sections: Mapping[str, Mapping[str, Any]]) -> Setup:
    flat = {
        f"{section}.{name}": value for section, inner in sections.items() for name, value in inner.items()
    }
    flat |= {name: value for name, value in config.items() if "." not in name}
    flat = {name: value for name, value in flat.items() if not _is_default(name, value)}
    if isinstance(policy := flat.get("override_error_policy"), dict):
        flat["override_error_policy"] = {name: _without_nulls(rule) for name, rule in policy.items()}
    overrides = [
        name
        for name in flat
        if name in _ADDED_RULES
        or name.endswith(("timeout_multiplier", ".max_timeout_sec"))
        or ".override_" in name
    ]

    def safe(names: Iterable[str]) -> Settings:
        return frozenset(safe_settings({shorten(name): flat.get(name) for name in names}, _SHOWN).items())

    model = flat.get("agent.model_name")
    model = model[: limits.NAME_BYTES] if isinstance(model, str) else None
    return Setup(safe(_AGENT), safe(overrides), safe(_VERIFIER), safe(_TOOLS), model)


def _is_default(name: str, value: Any) -> bool:
    defaults = {"timeout_multiplier": 1, "agent.name": "oracle", "environment.type": "docker"}
    return value is False or value in (None, [], {}, defaults.get(name))


def _without_nulls(rule: Any) -> Any:
    return {name: value for name, value in rule.items() if value is not None} if type(rule) is dict else rule


def merged(all_settings: Iterable[Settings]) -> dict[str, Scalar]:
    """One value for each name. Where trials differ it lists their values, so that no pin is met."""
    distinct = list(map(dict, set(all_settings)))
    result: dict[str, Scalar] = {}
    # Past this many names, more would say nothing new: the run is far from any default.
    for name in sorted({name for settings in distinct for name in settings})[: 2 * limits.OVERRIDES]:
        values = {settings.get(name, "the default") for settings in distinct}
        result[name] = values.pop() if len(values) == 1 else f"varies: {name_some(sorted(map(str, values)))}"
    return result
