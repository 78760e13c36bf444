"""Run the stages that ask a model, in this process."""

from helpers.support import run_stage

_LISTED_BY = {"tasks": "tasks", "model": "gaps"}  # A decoder's questions come with its task.


def ask_in_stages(subject, *arguments):
    """List the questions of `tasks`, `model` or `decoder`, ask them, and grade the replies."""
    if subject in _LISTED_BY:
        run_stage("prepare", _LISTED_BY[subject], *arguments)
    run_stage("predict", subject, *arguments)
    run_stage("grade", subject, *arguments)
