"""The finding codes of `table`."""

# fmt: off
CODES = {
    "A table of models by tasks": {
        "NOT_COMPARABLE": ("A warning: runs of one task had other questions, another grader or other settings.", "Run them again alike. A run with other questions or another grader gets no rank."),
        "RUN_COPIED": ("A warning: two models gave the very same responses, so one run may be the other under a new name.", "Ask the senders. The same weights under two names do this too."),
        "SAME_ANSWER": ("A warning: a model gave one answer to every question, so its figure shows only how often that answer is right.", "Look at its prompts and responses with `cases --with-text`."),
        "OTHER_METRIC": ("A warning: a run has no metric that `--metric` names, so its own score is shown.", "Give `--metric` again, with a name that this task has."),
        "RUN_SKIPPED": ("A note: this evidence repeats other evidence, such as a shard beside its merged log, so it is not in the table.", "Nothing needs to be done."),
        "NOT_RANKED": ("A note: a figure cannot be tested case by case, so its model has no rank there.", "Choose another metric with `--metric`, or give this one a direction with `--higher-is-better` or `--lower-is-better`."),
        "NOT_AVERAGED": ("A note: a task is left out of the average, because its metric is on another scale or it has no recomputed figure.", "Choose another metric with `--metric`, or read that task's own column."),
    },
    "Published numbers": {
        "CLAIM_WRONG": ("A published number is not the recomputed figure, to the digits shown.", "Correct the number, or name in its row or column the metric that it is."),
        "CLAIM_UNBACKED": ("A published row, column or number has no recomputed figure behind it.", "Add its evidence. If it is there under another name, pass `--alias LABEL=NAME`. To leave it unchecked, pass `--ignore LABEL`."),
        "CLAIM_UNCLEAR": ("A published name or number could mean more than one thing.", "Write it in full, or pass `--alias LABEL=NAME`."),
        "CLAIM_UNREADABLE": ("The file of claims, or a cell or table in it, cannot be read.", "Save it as UTF-8 CSV, TSV or Markdown, with one number in each cell."),
        "CLAIM_NOT_CHECKED": ("A warning: these published numbers were passed over, as descriptions of a model, as margins that are only recorded, or because of `--ignore`.", "Take them on trust."),
        "CLAIM_ASSUMED": ("A note: a published table names no model or no task, so that of its heading, or the only one in the evidence, was taken.", "If that is not the one, name it in the table."),
        "CLAIM_QUALIFIED": ("A warning: a published number is right, but it leaves out unscored attempts or some tasks.", "Say so beside the number, or complete the runs."),
    },
}
