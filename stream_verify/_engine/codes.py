"""The finding codes about what lies beside a handoff, and about audits that could not compare."""

# fmt: off
CODES = {
    "Stores": {
        "OTHER_EVIDENCE": ("A note: the folder holds more evidence beside the handoff, which was not checked.", "Pass that file to `verify`, or use `stream-verify batch`."),
        "HANDOFF_NOT_COMPARED": ("A note: a handoff is not verified, and the results given to `batch --against` have no digests of its files.", "Write new results. From then on a change to it is noticed."),
    },
}
