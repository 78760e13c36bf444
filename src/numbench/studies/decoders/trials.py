"""The settings that each method of a task chooses from on validation. All get equally many."""

from itertools import pairwise
from math import ceil, sqrt

from numbench.decoders.common.registry import Part, option_choices
from numbench.studies.decoders.params import Decoders
from numbench.studies.decoders.plans import Trial


def count_trials(section: Decoders, task: str) -> int:
    """Count the trials of a task's method with the most: each rate with each choice of options."""
    return max(
        len(_rates(section, task, method)) * len(option_choices(method, section.parts_of(method)))
        for method in section.methods_on(task)
    )


def plan_trials(section: Decoders, task: str, method: str) -> dict[str, Trial]:
    """Return a method's trials by their names.

    A method with fewer options than another makes up its number with more learning rates.
    """
    choices, count = option_choices(method, section.parts_of(method)), count_trials(section, task)
    rates = more_rates(_rates(section, task, method), ceil(count / len(choices)))
    trials = [(rate, choice) for rate in rates for choice in choices][:count]
    return {
        _name(rate, choice, choices): {
            "learning_rate": rate,
            "loss": choice["loss"]["options"],
            "encoding": choice["encoding"]["options"],
        }
        for rate, choice in trials
    }


def more_rates(given: list[float], count: int) -> list[float]:
    """Add rates until there are `count`, each halving the widest gap on a log scale.

    So every method searches the same range. A single rate has none, and gets its half and double.
    """
    rates = list(given)
    if len(rates) == 1:
        rates += [2 * rates[0], rates[0] / 2]
    while len(rates) < count:
        low, high = max(pairwise(sorted(rates)), key=lambda gap: gap[1] / gap[0])
        rates.append(float(f"{sqrt(low * high):.3g}"))
    return rates[:count]


def _rates(section: Decoders, task: str, method: str) -> list[float]:
    training = section.settings_of(task, method)["training"]
    return list(dict.fromkeys(training["learning_rates"] or [training["learning_rate"]]))


def _name(rate: float, choice: dict[str, Part], choices: list[dict[str, Part]]) -> str:
    """Name a trial by its rate, and by each option in which the choices differ."""
    differing = [
        f"{option} {value}"
        for part, chosen in choice.items()
        for option, value in chosen["options"].items()
        if any(other[part]["options"][option] != value for other in choices)
    ]
    return f"{rate} with {', '.join(differing)}" if differing else str(rate)
