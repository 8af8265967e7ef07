"""Jobs of Harbor: a summary, and a folder for each trial, which is one agent's try at one task."""

from stream_verify._formats.harbor.limits import JOB_BYTES
from stream_verify._formats.interface import Format, Kind

KIND = "harbor"
RESULT, CONFIG, LOCK = "result.json", "config.json", "lock.json"  # of a job, and of each of its trials

_STEP = r"(?!\.\.?/)[^/\\]+/"  # one folder, which cannot lead out of the job
_LOGS = r"agent/trajectory\.json|verifier/(reward\.(json|txt)|ctrf\.json)"

FORMAT = Format(
    name="Harbor",
    package=__name__,
    looks_like="a Harbor job's folder",
    kinds=(
        Kind(
            KIND,
            RESULT,
            rf"(config|lock)\.json|{_STEP}((result|config|lock)\.json|(steps/{_STEP})?({_LOGS}))",
        ),
    ),
    schema_version="stream-verify.harbor.v1",
    scope=(
        "Checks that the job's summary follows from its trials, and each reward from its reward file. "
        "Does not run the agent or the tests, and does not show who wrote the files."
    ),
    file_bytes=JOB_BYTES,
    depth=len(("trial", "steps", "step", "verifier", "reward.txt")),
)
