"""The finding codes that only lm-eval's runs can give."""

_RESEND = "Ask the sender for the files as lm-eval wrote them."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."
_NOTHING = "Nothing needs to be done."

# fmt: off
CODES = {
    "lm-eval errors": {
        "FORMAT_UNSUPPORTED": ("The file is from lm-eval before 0.4.3, or from a tool whose results are not verified, such as promptfoo.", "For lm-eval, run a newer release with `--log_samples`."),
        "HASH_MISMATCH": ("A prompt, a target, or the lines of a samples file do not have their recorded hash.", _RESEND),
    },
    "lm-eval warnings": {
        "SAMPLES_NOT_SHARED": ("A task's samples were logged, but their file is not beside the results.", "Ask the sender for it. `--strict` makes it fail."),
        "SAMPLES_UNCLAIMED": ("A samples file has the run's date, but the results have no such task. As a note: this could not be checked.", _ASK),
        "DOCUMENTS_LEFT_OUT": ("Only some of a task's documents were evaluated, as with `--limit`.", "Do not compare its figures with those of a whole run. `--strict` makes it fail."),
        "DOCUMENTS_PICKED": ("No recorded limit explains which documents were evaluated. `--samples` does this, and so does dropping unwelcome ones.", _ASK),
        "DOCUMENT_CHANGED": ("A document does not have its recorded hash. Some tasks' scoring code edits documents.", "Ask the sender whether the task edits its documents, or the file was saved again with its keys in another order. `--strict` makes it fail."),
        "PROMPT_NOT_CHECKED": ("A prompt is not text, so its hash was not checked.", _NOTHING),
        "SCORE_UNEXPLAINED": ("A line's value does not follow from its responses by lm-eval's own scoring.", _ASK),
        "METRIC_ROUNDED": ("A metric agrees to six digits, but not to nine.", _NOTHING),
        "METRIC_INCOMPLETE": ("Some documents have no value for a metric, and so do not count towards it.", _ASK),
        "METRIC_UNCLAIMED": ("The samples have a metric that the results leave out.", _ASK),
        "GROUP_UNEXPLAINED": ("A group's figure does not follow from its tasks, in a release where a group could compute its own.", _ASK),
    },
    "lm-eval notes": {
        "GROUP_UNWEIGHTED": ("A group's figure is the plain mean of its tasks, whatever their sizes.", _NOTHING),
        "SCORES_NOT_CHECKED": ("Some lines' values were not recomputed from their responses.", _NOTHING),
    },
}
# fmt: on
