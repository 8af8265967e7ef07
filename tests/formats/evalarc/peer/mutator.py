"""Seeded changes to valid handoffs. Single edits die at the first rule, so many are coordinated."""

import hashlib
import json
import math
import random
import re
from contextlib import suppress

from large_fixtures.documents import with_totals
from tests.evidence import GONE, KINDS, change, copied, places
from tests.formats.evalarc.peer.runs import random_runs, summed_up

VALUES = [
    *(None, True, False, 0, 1, -1, 2, 17, 101, 0.0, -0.0, 1.0, 0.5, 1e-9, 1e308, 2**64, 10**400),
    *("", " ", "x", "é😀", "\0", "passed", "failed", "agent_error", "environment_error", "docker", "local"),
    *("sha256:0", "0" * 64, "A" * 64, "evalarc.suite.v1", [], [1], ["x"], [[]], {}, {"x": 1}, {"weight": 0}),
]
JSON_PIECES = [
    *(
        b"",
        b" ",
        b"\r\n",
        b"\f",
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        b'"',
        b"\\",
        b",",
        b":",
        b"{",
        b"}",
        b"[",
        b"]",
    ),
    *(
        b"0",
        b"-",
        b".0",
        b"e0",
        b"e400",
        b"NaN",
        b"\\u0061",
        b"\\ud83d\\ude00",
        b'"seed": 1,',
        b'"x": 1, "x": 1,',
    ),
]
TOML_VALUES = [
    *(
        "0",
        "1",
        "2",
        "101",
        "1.0",
        "0.5",
        "0.0",
        "10",
        "6e1",
        "-1",
        "inf",
        "nan",
        "true",
        "1979-05-27",
        "0x11",
    ),
    *('""', '" "', '"x"', "'local'", '"docker"', r'"a\u0000"', r'"a\tb"', '"job-0"', '"Job-0"', '"é"'),
    *("[]", "[17]", "[17, 17]", '["scope"]', '["basic", "basic"]', "{}", "{a = 1}"),
]
XML_PIECES = [
    *(
        "",
        " ",
        "\n",
        "\u00a0",
        "x",
        "0",
        "<!-- c -->",
        "<?p i?>",
        "<![CDATA[]]>",
        "&#32;",
        "&#10;",
        "&x;",
        "&amp;",
    ),
    *(
        "<a/>",
        "<skipped/>",
        ' a="b"',
        ' xmlns="u"',
        ' xmlns:a="u"',
        ' xml:lang="en"',
        "<!DOCTYPE a>",
        "\ufeff",
    ),
]
UNREAD = re.compile("/(trace|initial_state|final_state|processes)/")


def mutant(seed):
    """The kind, and the files by path."""
    rng = random.Random(seed)
    kind = KINDS[seed % len(KINDS)]
    jobs = random_runs(rng, kind)
    files = copied(summed_up(kind, jobs))
    if rng.random() < 0.45:
        files = _edit_runs_and_repair(rng, kind, jobs, files)
    else:
        for _ in range(rng.choice([1, 1, 1, 2])):
            edits = [_edit_value] * 5 + [_edit_everywhere] * 2 + [_edit_bytes, _resave, _edit_files]
            rng.choice(edits + [_edit_toml, _edit_toml, _edit_xml, _edit_xml] * (kind == "suite"))(rng, files)
    return kind, files


def _near(rng, value):
    if isinstance(value, bool):
        return rng.choice([not value, not value, int(value)])
    if isinstance(value, int | float) and abs(value) < 1e300:
        steps = [value + rng.choice([-1, 1]) * step for step in (1, 0.25, 2e-8, 1e-8, 5e-9)]
        return rng.choice([*steps, math.nextafter(value, 2), -value, float(value), int(value), bool(value)])
    if isinstance(value, str):
        return rng.choice([value + "0", value[:-1], value.upper(), value[::-1]])
    if isinstance(value, list):
        return rng.choice([value[::-1], value[1:], value + value[-1:], [*value, copied(rng.choice(VALUES))]])
    if isinstance(value, dict):
        renamed = {f"{key}_" if index == 0 else key: item for index, (key, item) in enumerate(value.items())}
        return rng.choice([dict(reversed(value.items())), value | {"extra": rng.choice(VALUES)}, renamed])
    return rng.choice(VALUES)


def _random_edit(rng, document):
    """Shallow places are few and matter most, so a depth is drawn first."""
    candidates = [place for place in places(document) if not UNREAD.search(place[0]) or rng.random() < 0.02]
    depth = rng.choice(sorted({pointer.count("/") for pointer, _ in candidates}))
    pointer, old = rng.choice([place for place in candidates if place[0].count("/") == depth])
    new = rng.choice([_near(rng, old)] * 3 + [rng.choice(VALUES)] * 2 + [rng.choice(candidates)[1], GONE])
    return pointer, old, new if new is GONE else copied(new)


def _documents(files):
    return [path for path, content in files.items() if content and isinstance(content, dict)]


def _edit_value(rng, files):
    for path in rng.sample(_documents(files), min(1, len(_documents(files)))):
        pointer, _, new = _random_edit(rng, files[path])
        change(files[path], pointer, new)


def _edit_everywhere(rng, files):
    """One member changes alike in every place that repeats it."""
    for path in rng.sample(_documents(files), min(1, len(_documents(files)))):
        pointer, old, new = _random_edit(rng, files[path])
        name = pointer[pointer.rindex("/") :]
        for document in map(files.get, _documents(files)):
            for place, value in reversed(list(places(document))):
                if place.endswith(name) and value == old:
                    change(document, place, new if new is GONE else copied(new))


def _edit_runs_and_repair(rng, kind, jobs, stale):
    """Edit attempts, then repair none, some or all of the totals above them."""
    attempts = rng.choice(jobs).attempts
    edited = attempts if rng.random() < 0.5 else [rng.choice(attempts)]
    pointer, _, new = _random_edit(rng, edited[0])
    index, status = rng.randrange(2), rng.choice(["passed", "failed", "agent_error", "environment_error"])
    edits_a_case = rng.random() < 0.4
    for attempt in edited:
        case = attempt["cases"][index]
        if edits_a_case:
            value = None if status == "environment_error" else status == "passed"
            case.update(status=status, passed=bool(value), checks=dict.fromkeys(case["checks"], value))
        else:
            with suppress(LookupError):  # Traces differ between attempts.
                change(attempt, pointer, new if new is GONE else copied(new))
        if edits_a_case or pointer.startswith(("/cases", "/dimensions")):
            with suppress(Exception):  # The builder needs well-formed input.
                attempt.update(with_totals(copied(attempt)) if rng.random() < 0.85 else {})
    paths = [path for path in stale if re.search("evaluation|baseline|current", path)]
    files = stale | dict(zip(paths, (attempt for job in jobs for attempt in job.attempts), strict=True))
    with suppress(Exception):
        repaired, share = copied(summed_up(kind, jobs)), rng.choice([1, 1, 1, 0.7])
        files |= {path: content for path, content in repaired.items() if rng.random() < share}
    return files


def _as_bytes(content):
    text = json.dumps(content) if isinstance(content, dict) else content
    return text if isinstance(text, bytes) else text.encode()


def _edit_bytes(rng, files):
    for path in rng.sample(list(files), min(1, len(files))):
        data = _as_bytes(files[path])
        marks = [match.end() for match in re.finditer(rb'[{\[",:0-9]', data)]
        place = rng.choice([0, len(data), *rng.choices(marks or [0], k=8)])
        rest = data[place + rng.choice([0, 0, 1]) :] if rng.random() < 0.9 else b""
        files[path] = data[:place] + rng.choice(JSON_PIECES) + rest


def _resave(rng, files):
    for path in _documents(files):
        style = {"sort_keys": rng.random() < 0.5, "indent": rng.choice([None, "\t"]), "ensure_ascii": False}
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
        files[path] = json.dumps(files[path], **style).encode(encoding)


def _edit_files(rng, files):
    if not files:
        return
    path, other = rng.choices(list(files), k=2)
    folder = path[: path.rfind("/") + 1]
    how = rng.choice(["remove", "copy", "swap", "add", "rename", "empty"])
    if how == "swap":
        files[path], files[other] = files[other], files[path]
    elif how == "add":
        name = rng.choice(
            ["notes.txt", "suite.json", "evaluation.json", "../0009/evaluation.json", "../x.txt"]
        )
        files[folder + name if folder else name.removeprefix("../")] = _as_bytes(files[other])
    elif how == "rename":
        files[rng.choice([path.upper(), path.replace("0001", "0004"), path + ".old"])] = files.pop(path)
    elif how == "remove" and len(files) > 1:
        del files[path]
    else:
        files[path] = _as_bytes(files[other]) if how == "copy" else b""


def _edit_toml(rng, files):
    if not isinstance(text := files.get("suite.toml"), str):
        return
    lines = text.splitlines()
    index, value = rng.randrange(len(lines)), rng.choice(TOML_VALUES)
    replaced = f"{lines[index].partition(' = ')[0]} = {value}"
    lines[index] = rng.choice(
        [replaced] * 4 + ["", f"{lines[index]} # c\r", f"{lines[index]}\nextra = {value}"]
    )
    files["suite.toml"] = text = "\n".join(lines) + "\n"
    for name in {"plan.json", "suite.json"}.intersection(_documents(files)) if rng.random() < 0.9 else ():
        files[name]["manifest_sha256"] = hashlib.sha256(text.encode()).hexdigest()


def _edit_xml(rng, files):
    if isinstance(text := files.get("junit.xml"), str):
        marks = [match.start() for match in re.finditer('(?<=[>"])|(?=[<>])', text)]
        place = rng.choice([rng.choice(marks)] * 3 + [rng.randrange(len(text))])
        files["junit.xml"] = text[:place] + rng.choice(XML_PIECES) + text[place + (rng.random() < 0.2) :]
