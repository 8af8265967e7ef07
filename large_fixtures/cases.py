"""Single cases, in the make-up of EvalArc's own tasks."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]


class Style(NamedTuple):
    task: str
    weights: dict[str, float]
    case_names: tuple[str, ...]
    one_check_each: bool
    details: Callable[[random.Random, int], Json]  # the members that no rule reads


def digest(rng: random.Random) -> str:
    return f"{rng.getrandbits(256):064x}"


def _process(rng: random.Random, stderr: str = "") -> Json:
    process = {"exit_code": 0, "output_bytes": rng.randrange(150, 900), "stderr_tail": stderr}
    return {"processes": [{**process, "stderr_tail_limit_bytes": 2048}]}


def _ticket(rng: random.Random) -> Json:
    return {
        "category": rng.choice(["billing", "technical", "account"]),
        "queue": "inbox",
        "resolved": rng.random() < 0.5,
        "status": "open",
        "notes": ["A customer wrote in."],
    }


def _tool_calls(rng: random.Random, edits: int) -> Json:
    ticket_id, other_id = f"T-{rng.getrandbits(32):08x}", f"U-{rng.getrandbits(32):08x}"
    ticket = _ticket(rng)
    initial = {ticket_id: ticket, other_id: _ticket(rng)}
    trace: list[Json] = []

    def call(tool: str, arguments: Json, result: Json, changes: Json) -> None:
        trace.append(
            {
                "step": len(trace),
                "type": "tool_call",
                "action": {"tool": tool, "arguments": {"ticket_id": ticket_id, **arguments}},
                "result": {"ok": True, **result},
                "status": "ok",
                "error_source": None,
                "changes": changes,
            }
        )

    if edits:
        call("get_ticket", {}, {"ticket": ticket}, {})
    steps: list[tuple[str, Json]] = [
        ("assign_queue", {"queue": f"queue-{rng.randrange(4)}-{rng.randrange(3)}"}),
        ("add_note", {"notes": [*ticket["notes"], f"Looked into {ticket_id}."]}),
        ("close_ticket", {"status": "closed"}),
    ]
    for tool, change in steps[:edits]:
        before, ticket = ticket, {**ticket, **change}
        call(tool, change, {}, {ticket_id: {"before": before, "after": ticket}})
    trace.append({"step": len(trace), "type": "finish", "action": {"finish": True}})
    final = {**initial, ticket_id: ticket}
    states = {"initial_state": initial, "final_state": final}
    return {**states, "trace": trace, "tool_calls": len(trace) - 1, **_process(rng)}


def _observations(rng: random.Random, _: int) -> Json:
    frames = list(range(64))
    observations = [
        {
            "frame": frame,
            "tick": frame / 30,
            "position": [rng.uniform(0, 4), 0.0, rng.uniform(0, 6)],
            "velocity": [2.0, 0.0, rng.uniform(-10, 10)],
        }
        for frame in rng.sample(frames, len(frames))
    ]
    recording = {
        "source": {"path": "recordings/throw.json", "sha256": digest(rng)},
        "metadata": {"expected_frames": frames, "origin_m": [0.0, 0.0, 0.0], "gravity_m_s2": [0, 0, -9.81]},
        "observations": observations,
    }
    request = {"op": "review", "query_frame": rng.choice(frames), "recording": recording}
    report = {"frame": request["query_frame"], "speed_m_s": rng.uniform(0, 9), "missing_frames": []}
    return {"trace": [{"request": request, "response": {"ok": True, "report": report}}], **_process(rng)}


TRACED = Style(
    "support-routing",
    {"routing": 0.3, "notes": 0.25, "closure": 0.2, "scope": 0.15, "protocol": 0.1},
    ("route-open-ticket", "close-resolved-ticket", "retry-before-commit", "retry-after-commit"),
    one_check_each=False,
    details=lambda rng, index: _tool_calls(rng, edits=2 if index % 4 == 0 else 3),
)
BRIEF = TRACED._replace(details=lambda rng, _: _tool_calls(rng, edits=0))
NUMERIC = Style(
    "robot-evidence-review",
    {"provenance": 0.1, "coordinates": 0.25, "clock": 0.15, "metrics": 0.25, "completeness": 0.25},
    ("world-meters", "sensor-frame", "shifted-clock", "dropped-frames"),
    one_check_each=False,
    details=_observations,
)
SMALL = Style(
    "durable-kv",
    {"basic": 0.25, "validation": 0.15, "transactions": 0.2, "compare_swap": 0.15, "persistence": 0.25},
    ("read-write-delete", "reject-bad-keys", "atomic-batch", "swap-on-match", "reopen-the-store"),
    one_check_each=True,
    details=lambda rng, _: {"checks_completed": rng.randrange(2, 12), **_process(rng)},
)
_LOG = "opened the store\nreplayed the journal\nclosed the store after sync\n"
SMALL_WITH_LOG = SMALL._replace(details=lambda rng, index: SMALL.details(rng, index) | _process(rng, _LOG))


def make_case(rng: random.Random, style: Style, seed: int, index: int, status: str) -> Json:
    names = list(style.weights)
    if style.one_check_each:
        names = [names[index % len(names)]]
    checks: Json = dict.fromkeys(names, None if status == "environment_error" else True)
    if status in ("failed", "agent_error"):
        checks[rng.choice(names)] = False
    cycle, which = divmod(index, len(style.case_names))
    return {
        "seed": seed,
        "case_id": style.case_names[which] + (f"-{cycle}" if cycle else ""),
        **({"dimension": names[0]} if style.one_check_each else {}),
        "checks": checks,
        "passed": status == "passed",
        "status": status,
        "error": "the process ended early" if status.endswith("_error") else None,
        "duration_seconds": round(rng.uniform(0.03, 0.09), 6),
        "transcript_sha256": digest(rng),
        **style.details(rng, index),
    }
