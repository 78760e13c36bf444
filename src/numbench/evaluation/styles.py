"""Choosing whether a model is asked in plain lines or in chat turns."""

from collections.abc import Callable

from numbench.backends.model import Model
from numbench.io.errors import UserError, say
from numbench.io.runs import Run
from numbench.scoring.gradings import metrics_of
from numbench.tasks.task import Task

TRIAL_SIZE = 40


def settle_style(task: Task, model: Model, run: Callable[[Task], Run]) -> Task:
    """Give a task the style that was asked for, or else the model's better one on validation."""
    styles = model.styles()
    if (wanted := task.options.style) is not None:
        if wanted not in styles:
            raise UserError(
                f"{model.about['model']} cannot be asked in the style {wanted}, but only in "
                f"{' or '.join(styles)}. Leave the style out."
            )
        return task
    if len(styles) == 1:
        return task.varied(style=styles[0])
    scores = {}
    for style in styles:
        if (trial := task.trial(style, TRIAL_SIZE)) is None:
            say(f"{task.name}: it has no validation items but test items, so the style is chat.")
            return task.varied(style="chat")
        scores[style] = metrics_of(run(trial))[task.grading.headline].scores.mean()
    best = max(styles, key=scores.__getitem__)
    told = " and ".join(f"{score:.0f} in {style}" for style, score in scores.items())
    say(f"{task.name}: on validation items it scores {told}, so the style is {best}.")
    return task.varied(style=best)
