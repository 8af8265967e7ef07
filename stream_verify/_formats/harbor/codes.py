"""The finding codes that only Harbor's jobs can give."""

_ASK = "Ask the sender how this came about. `--strict` makes it fail."
_RESEND = "Ask the sender for the job's folder as Harbor wrote it."

# fmt: off
CODES = {
    "Harbor errors": {
        "TRIAL_MISSING": ("The summary lists a trial that is not in the job's folder.", _RESEND),
        "TRIALS_MISLISTED": ("The summary does not list a trial as its result has it.", _RESEND),
        "REWARD_MISMATCH": ("A trial's rewards are not those of its reward file or its steps. A warning where a custom verifier gave them.", _RESEND),
        "TRIALS_FOREIGN": ("Trials carry the ID of another job. They were copied in, or the job was resumed after its summary was lost.", "Ask the sender whether they took the place of failures. `--allow-unchecked` makes it a warning."),
    },
    "Harbor warnings": {
        "JOB_FILE_UNREADABLE": ("A config, a lock, a trial's result or a test report is missing or damaged, so what it holds was not checked.", _ASK),
        "TRIAL_RENAMED": ("A trial's folder has another name than the trial.", _ASK),
        "TRIAL_REKEYED": ("The summary lists a trial under another agent, model or dataset than its result names.", _ASK),
        "METRICS_EMPTY": ("The summary has no metric for a run.", "Rely on the recomputed mean, if any trial was scored. `--strict` makes it fail."),
        "JOB_UNFINISHED": ("The job was stopped, or is still running.", "Ask the sender to resume it. It meets no condition on its scores."),
        "TRIALS_UNSCORED": ("Trials have no reward that counts, as when the sandbox, the provider or the tests failed.", "Conditions count them at their worst. `--strict` makes it fail."),
        "TRIALS_UNPLANNED": ("A task has more or fewer trials than the job planned.", _ASK),
        "TASK_CHANGED": ("A task was not the same in all its trials, or is not the one in the job's lock.", _ASK),
        "CONFIGS_DIFFER": ("A trial's result records other settings than its own config or the job's.", _ASK),
        "CANDIDATE_UNCLEAR": ("A run names no model, or averages several versions or configurations of an agent.", _ASK),
        "LIMITS_CHANGED": ("Trials ran with other time limits, resources, instructions or error policy than their tasks give.", "Do not compare the score with that of a job with the tasks' own limits. `--strict` makes it fail."),
        "TRIALS_REPEATED": ("Trials were retried, or earlier work was graded again.", _ASK),
        "REWARDED_WITH_FAILED_TESTS": ("A trial has the reward 1, and a failed test.", _ASK),
        "REWARD_FILE_MISSING": ("A rewarded trial or step has no reward file, so its reward was taken as recorded.", _ASK),
        "TRAJECTORY_MISSING": ("A rewarded trial has no trajectory with steps, or a trajectory could not be read to its end.", _ASK),
        "TASKS_LEFT_OUT": ("The job was set to run only some tasks of a dataset.", "Do not compare the score with that of a whole job. `--strict` makes it fail."),
    },
}
# fmt: on
