"""`Model`: the one interface through which numbench asks any kind of model."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numbench.backends.served.completions import Completion
from numbench.io.provenance import Provenance
from numbench.tasks.inputs import Gives
from numbench.tasks.prompt import Prompt, Request, Style

# Takes the questions of one request, and yields each one's index and answer, in any order.
Answering = Callable[[Sequence[Any]], Generator[tuple[int, Any], None, None]]

# What each request asks of a model, and a command that makes it.
ABILITIES: dict[Request, tuple[str, str]] = {
    "rank": ("rank numerals for a gap", "numbench eval --on ft"),
    "generate": ("write an answer", "numbench eval --on skills"),
    "predict": ("label or score texts", "numbench audit"),
}


@dataclass(frozen=True)
class Server:
    """A served model's address, and the function that returns its completions."""

    url: str
    max_tokens: int
    # Takes prompts, and the earlier completions of any that are to get more room.
    complete: Callable[
        [Sequence[Prompt], Mapping[Prompt, Completion]],
        Generator[tuple[int, Completion], None, None],
    ]
    fields: Mapping[str, object] = field(default_factory=dict)  # The user's, in every request.


@dataclass(frozen=True)
class Model:
    """A model that has been found, with the requests that it answers. It loads at first use."""

    about: Provenance  # Its `kind`, `model`, `revision` and `device`.
    answers: Mapping[Request, Answering]
    load: Callable[[Request], Any]  # Returns the back end for a request, the same each time.
    can_change: bool = False  # Whether its weights can be replaced while `about` stays the same.
    # Returns the styles in which it can be prompted. The first wins a tie.
    styles: Callable[[], tuple[Style, ...]] = lambda: ("plain",)
    # Says why the model's answers to one of its requests would mean nothing, or returns "".
    obstacle: Callable[[Request], str] = lambda request: ""
    # Refuses prompts that it is known to be unable to hold.
    require_room: Callable[[Sequence[Prompt]], None] = lambda prompts: None
    takes_fields: bool = False  # Whether a server or a chat template gets the user's `request`.
    labels: Sequence[str] | None = None  # Every label that it can predict, if known.
    gives: Gives | None = None  # What it predicts, where that is known.
    columns: Sequence[str] = ()  # The columns of its input, if it takes a table.
    is_steady: bool = False  # Whether it is known to give one text the same answer each time.
    server: Server | None = None


def describe_abilities(model: Model) -> str:
    """Say what a model can do, and by which command."""
    return " and ".join("{}, as in `{}`".format(*ABILITIES[request]) for request in model.answers)


def hosted_elsewhere(kind: str, name: str, revision: str | None) -> Provenance:
    """Describe a model that numbench does not run itself."""
    return {
        "kind": kind,
        "model": name,
        "revision": revision or "an unknown revision",
        "device": "a device of its own",
    }
