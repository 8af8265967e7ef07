"""The finding codes that only EvalArc's handoffs can give."""

_RESEND = "Ask the sender for the files as EvalArc wrote them."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."

# fmt: off
CODES = {
    "EvalArc errors": {
        "KIND_UNSUPPORTED": ("`params.json` marks a diff, eval-health or hillclimb-review report.", "Check it with `evalarc verify`."),
        "SEED_UNDECLARED": ("A case has a seed that is not in `seeds`.", _RESEND),
        "SEED_UNUSED": ("No case has one of the `seeds`, so cases may have been dropped.", _RESEND),
        "WEIGHTS_SUM": ("The dimensions' weights do not add up to 1.", _RESEND),
        "CHECK_UNKNOWN": ("A case's check, or a gate's required dimension, is not a dimension.", _RESEND),
        "DIMENSION_UNUSED": ("No case has a check for one of the dimensions.", _RESEND),
        "CASE_CONTRADICTS": ("A case's `checks`, `passed` and `status` disagree.", _RESEND),
        "ROW_ORDER": ("A summary's rows are not sorted by seed and case ID.", _RESEND),
        "RUNS_DISAGREE": ("Attempts, or the sides of a comparison, are not runs of the same thing.", "Check that files from different runs were not mixed."),
        "COMPARISON_INVALID": ("A side of a comparison has an environment error.", "Ask for that evaluation to be run again."),
        "CONFIG_MISMATCH": ("A job did not run as `suite.toml` says.", "Check that files from different runs were not mixed."),
        "MANIFEST_CHANGED": ("`suite.toml` is not the file that the suite ran from.", "Restore the original, or run the suite again."),
        "MANIFEST_RESAVED": ("`suite.toml` differs only in line endings, a BOM or a final newline.", "Undo that change. In git, put `suite.toml -text` in `.gitattributes` and check it out again."),
        "CANDIDATE_CONFLICT": ("Two jobs have one candidate path and different candidate digests.", "The candidate changed during the suite. Ask for it to be run again."),
        "JUNIT_MISMATCH": ("`junit.xml` does not say what the suite's records do.", _RESEND),
    },
    "EvalArc warnings": {
        "PASSED_WITH_ERROR": ("A passed case records an error.", _ASK),
        "AGENT_ERROR_UNEXPLAINED": ("An `agent_error` case records no error.", _ASK),
        "DURATIONS_EXCEED_WHOLE": ("The cases took longer than the evaluation did.", _ASK),
        "TIMESTAMP_INVALID": ("A `created_at` is not an ISO 8601 timestamp.", _ASK),
        "IDENTICAL_ATTEMPTS": ("Two attempts are the same bytes, so one is a copy.", _ASK),
        "ATTEMPT_AFTER_INVALID": ("An attempt follows an invalid one, where EvalArc stops.", _ASK),
        "STOPPED_EARLY": ("There are fewer attempts than requested, though none is invalid.", _ASK),
        "MIXED_VERSIONS": ("The files name different versions of EvalArc.", _ASK),
        "CASES_DIGEST_REUSED": ("Jobs with different cases have the same `cases_sha256`.", _ASK),
        "GRADERS_DIFFER": ("Jobs with the same task and version have different graders.", _ASK),
    },
    "EvalArc notes": {
        "PART_OF_HANDOFF": ("This is one job or attempt of something larger.", "Verify the whole handoff before you rely on it."),
        "EDIT_LOCATED": ("Where an edited `suite.toml` differs from its plan.", "Undo the edit."),
    },
}
# fmt: on
