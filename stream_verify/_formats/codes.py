"""The finding codes of `metrics.py`, which every format with metrics can give."""

# fmt: off
CODES = {
    "Metrics": {
        "METRIC_MISMATCH": ("A recorded metric is not the one that the samples give.", "Ask the sender whether scores were edited or samples removed after the run."),
        "METRIC_UNEXPLAINED": ("A value differs from ours. A setting that the evidence does not record can cause that, and so can a change after the run.", "Ask the sender which settings were used. `--allow-unchecked` makes it a warning."),
        "NOTHING_CHECKED": ("No metric could be recomputed. That does not make any of them wrong.", "Ask for a finished run that was saved with its samples. `--allow-unchecked` makes it a warning."),
        "METRIC_NOT_CHECKED": ("A warning: a metric is custom or random, or its inputs are not recorded.", "Take its value on trust, or rely on a metric that was recomputed. `--strict` makes it fail."),
        "ACCURACY_OUT_OF_RANGE": ("A warning: an accuracy, or a value that it is the mean of, lies outside 0 to 1. So it is no share.", "Ask the sender what the scores mean. `--strict` makes it fail."),
    },
}
