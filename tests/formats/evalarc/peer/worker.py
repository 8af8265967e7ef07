"""`evalarc verify` in one long-lived process: arguments in, exit code and output out, a line each."""

import io
import json
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib.metadata import entry_points

PEER_KEYS = (
    *("schema_version", "verified", "kind", "records_valid", "fully_resolved", "has_regressions"),
    *("accepted", "total_jobs", "accepted_jobs", "fully_resolved_jobs", "exit_code"),
)


def shared_values(result):
    """What both tools must agree on."""
    files = {path: (entry["sha256"], entry["bytes"]) for path, entry in result.get("files", {}).items()}
    return {key: result.get(key) for key in PEER_KEYS} | {"files": files}


@contextmanager
def running_peer():
    with subprocess.Popen(
        [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as worker:

        def peer(*arguments):
            worker.stdin.write(json.dumps(["verify", "--json", *map(str, arguments)]).encode() + b"\n")
            worker.stdin.flush()
            return json.loads(worker.stdout.readline())

        yield peer


def serve():
    main = entry_points(group="console_scripts")["evalarc"].load()
    for line in sys.stdin:
        sys.argv[1:] = json.loads(line)
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
            try:
                exit_code = main()
                result = json.loads(out.getvalue()) | {"exit_code": exit_code}
            except Exception as error:  # Where it crashes, we exit 2.
                result = {"schema_version": "evalarc.verification.v1", "verified": False, "exit_code": 2}
                result["error"] = f"crashed: {error!r}"
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    serve()
