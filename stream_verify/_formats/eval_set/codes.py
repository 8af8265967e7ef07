"""The finding codes of eval sets."""

# fmt: off
CODES = {
    "Inspect eval sets": {
        "RUN_MISSING": ("An eval set plans a run that has no log in its folder.", "Ask for the whole folder that `inspect eval-set` wrote."),
        "RUN_NOT_FINISHED": ("The last attempt at a planned run failed, was stopped or was invalidated.", "Ask the sender to run `inspect eval-set` again, which retries it. No flag lets this through."),
        "RUN_REPEATED": ("A planned run has several finished logs, so the sender could choose between them. A later call with more epochs or samples leaves that too, under `--no-retry-cleanup`.", "Ask why, and for the folder without the earlier logs. `--allow-unchecked` takes the newest, with a warning."),
        "RUN_MISMATCH": ("A log has a planned run's task ID, but another task or model; or the plan has a task ID twice.", "Ask the sender whether the plan or the log was edited."),
        "LOG_SUPERSEDED": ("A note: a later attempt at the same run took the place of this log. It is a warning if the earlier attempt had ended in success.", "Nothing. Its figures are not used."),
        "LOG_UNPLANNED": ("A warning: a log in an eval set's folder belongs to no run in the plan, and is not among the set's runs.", "An earlier call of `inspect eval-set` may have planned it. Ask why it was dropped, or verify it by itself."),
    },
}
