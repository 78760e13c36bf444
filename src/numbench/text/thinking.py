"""Tell a model's thinking from its answer, by the marks that model families put round it."""

import re

_TAG = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning|scratchpad)"
_OPENING = re.compile(
    rf"""<{_TAG}> | \[think\] | ◁think▷ | <\|(?:begin_of_thought|start_thinking)\|>
       | <\|channel\|?> \s? (?:analysis|commentary|thought)
       | \A \s* (?-i:analysis(?=[A-Z]))  # A channel whose special tokens the server left out.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"""</{_TAG}> | \[/think\] | ◁/think▷ | <\|(?:end_of_thought|end_thinking)\|>
       | <\|channel\|> \s? final | <channel\|> | assistantfinal
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>")


def without_thinking(reply: str) -> str:
    """What follows the last end of thinking, up to any thinking that was left open."""
    answer = _OPENING.split(_CLOSING.split(reply)[-1], maxsplit=1)[0]
    return _SPECIAL_TOKEN.sub("\n", answer).strip()


def has_finished_thinking(reply: str) -> bool:
    """Whether a reply has a mark that ends thinking."""
    return _CLOSING.search(reply) is not None
