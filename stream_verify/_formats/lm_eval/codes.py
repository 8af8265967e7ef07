"""The finding codes that only lm-eval's runs can give."""

_RESEND = "Ask the sender for the files as lm-eval wrote them."
_ASK = "Ask the sender how this came about. `--strict` makes it fail."
_FORK = "Ask the sender whether a changed lm-eval wrote it. `--allow-unchecked` makes it a warning."
_NOTHING = "Nothing needs to be done."

# fmt: off
CODES = {
    "lm-eval errors": {
        "FORMAT_UNSUPPORTED": ("The file is from lm-eval before 0.4.3, or from a tool whose results are not verified, such as promptfoo.", "For lm-eval, run a newer release with `--log_samples`."),
        "SCORE_UNEXPLAINED": ("A line's value or its extracted answer does not follow from its responses by lm-eval's own filters and scoring. It is a warning where the release that wrote the file is known to have this fault.", _FORK),
        "GROUP_UNEXPLAINED": ("A group's figure does not follow from its tasks, in a release where a group could compute its own. It is a warning where lm-eval 0.4.3 is known to have this fault.", _FORK),
        "TASK_MISSING": ("A task is a member of a group, or has counts or a hash, but its config and its figures were taken out.", "Ask the sender for the whole results file. `--allow-unchecked` makes it a warning."),
        "HASH_MISMATCH": ("A prompt, a target, or the lines of a samples file do not have their recorded hash.", _RESEND),
    },
    "lm-eval warnings": {
        "SAMPLES_NOT_SHARED": ("A task's samples were logged, but their file is not beside the results.", "Ask the sender for it, or name it with `--samples TASK=FILE`."),
        "SAMPLES_UNCLAIMED": ("A samples file has the run's date, but the results have no such task. As a note: this could not be checked.", _ASK),
        "DOCUMENTS_LEFT_OUT": ("Only some of a task's documents were evaluated, as with `--limit`.", "Do not compare its figures with those of a whole run. `--strict` makes it fail."),
        "DOCUMENTS_PICKED": ("No recorded limit explains which documents were evaluated. `--samples` does this, and so does dropping unwelcome ones.", _ASK),
        "DOCUMENT_CHANGED": ("A document does not have its recorded hash. Some tasks' scoring code edits documents.", "Ask the sender whether the task edits its documents, or the file was saved again with its keys in another order. `--strict` makes it fail."),
        "PROMPT_NOT_CHECKED": ("A prompt is not text, so its hash was not checked.", _NOTHING),
        "LINE_NOT_CHECKED": ("A line could not be scored again: a regular expression would take too much time or memory, or the responses are missing or have another shape. Its value is taken as recorded.", _ASK),
        "METRIC_ROUNDED": ("A metric agrees to six digits, but not to nine.", _NOTHING),
        "METRIC_INCOMPLETE": ("Some documents have no value for a metric, so they are left out of its figure and count as unscored.", _ASK),
        "GROUP_INCOMPLETE": ("A group's figure leaves out some of its tasks, because they do not have that figure.", _ASK),
        "METRIC_UNCLAIMED": ("The samples have a metric that the results leave out.", _ASK),
    },
    "lm-eval notes": {
        "GROUP_UNWEIGHTED": ("A group's figure is the plain mean of its tasks, whatever their sizes.", _NOTHING),
        "SAMPLES_RENAMED": ("A samples file does not have the name that lm-eval gave it. It was read because it is the only one with the task's hash.", "If it is the wrong file, name the right one with `--samples TASK=FILE`."),
        "SCORES_NOT_CHECKED": ("Some scores were not followed back to their responses, mostly because the task's own code gave them.", _NOTHING),
    },
}
# fmt: on
