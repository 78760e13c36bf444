"""All that numbench needs of a model in order to ask it anything."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numbench.backends.served.completions import Completion
from numbench.tasks.inputs import Gives
from numbench.tasks.prompt import Prompt, Style
from numbench.tasks.task import Request

# From the questions of one request to each one's place and answer, in whatever order they come.
Answering = Callable[[Sequence[Any]], Generator[tuple[int, Any], None, None]]

# What each request asks of a model, and a command that makes it.
ABILITIES: dict[Request, tuple[str, str]] = {
    "rank": ("rank numerals for a gap", "numbench eval --on ft"),
    "generate": ("write an answer", "numbench eval --on skills"),
    "predict": ("label or score texts", "numbench audit"),
}


@dataclass(frozen=True)
class Server:
    """Where a served model is, and how to get its replies with the facts of how each was made."""

    url: str
    max_tokens: int
    # Takes prompts, and the earlier completions of any that are to get more room.
    complete: Callable[
        [Sequence[Prompt], Mapping[Prompt, Completion]],
        Generator[tuple[int, Completion], None, None],
    ]


@dataclass(frozen=True)
class Model:
    """A model that is known to exist. Its weights are loaded when it is first asked."""

    about: dict[str, Any]  # Its `kind`, `model`, `revision` and `device`.
    answers: Mapping[Request, Answering]
    load: Callable[[Request], Any]  # Returns the back end for a request, the same each time.
    can_change: bool = False  # Whether its weights can be replaced while `about` stays the same.
    # Returns those in which it can be prompted. The first wins a tie.
    styles: Callable[[], tuple[Style, ...]] = lambda: ("plain",)
    # Says why the model's answers to one of its requests would mean nothing, or returns "".
    obstacle: Callable[[Request], str] = lambda request: ""
    labels: Sequence[str] | None = None  # All that it can predict, where that is known.
    gives: Gives | None = None  # What it predicts, where that is known.
    columns: Sequence[str] = ()  # Those of the table that it takes, if it takes one.
    is_steady: bool = False  # Whether it is known to give one text the same answer each time.
    server: Server | None = None


def describe_abilities(model: Model) -> str:
    """Say what a model can do, and by which command."""
    return " and ".join("{}, as in `{}`".format(*ABILITIES[request]) for request in model.answers)


def hosted_elsewhere(kind: str, name: str, revision: str | None) -> dict[str, Any]:
    """Describe a model that numbench does not run itself."""
    about = {"kind": kind, "model": name, "revision": revision or "an unknown revision"}
    return about | {"device": "a device of its own"}
