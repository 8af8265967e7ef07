"""Runs of EleutherAI's lm-evaluation-harness: a results file, and a samples file for each task."""

from stream_verify._formats.interface import Format, Kind
from stream_verify._formats.lm_eval.limits import RUN_BYTES

KIND = "lm-eval"
# A receipt tells the samples files from the results file by this pattern.
SAMPLES_NAME = r"(?i)(samples_[^/]+\.json|[^/]+\.jsonl)(\.(gz|zst|xz|bz2))?"

FORMAT = Format(
    name="lm-eval",
    package=__name__,
    looks_like="lm-eval's results_<date>.json",
    kinds=(Kind(KIND, "results.json", SAMPLES_NAME),),
    schema_version="stream-verify.lm-eval.v1",
    scope=(
        "Checks that the recorded metrics follow from the samples, and their scores from the responses. "
        "Does not run the model, and does not show that it gave those responses or who wrote the files."
    ),
    file_bytes=RUN_BYTES,
)
