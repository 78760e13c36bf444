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
_END_OF_TEXT = re.compile(r"<\|(?:endoftext|end_of_text|im_end|eot_id)\|>|</s>|<end_of_turn>")
_SPECIAL_TOKEN = re.compile(r"<\|(?!\w+_of_box)\w{1,30}\|>")  # A box's tokens mark the answer.


def without_thinking(reply: str) -> str:
    """Return the answer part of a reply: after the last end of thinking, and before any more."""
    reply = next(filter(str.strip, _END_OF_TEXT.split(reply)), "")
    answer = _OPENING.split(_CLOSING.split(reply)[-1], maxsplit=1)[0]
    return _SPECIAL_TOKEN.sub("\n", answer).strip()


def has_finished_thinking(reply: str) -> bool:
    """Return whether a reply has a mark that ends thinking."""
    return _CLOSING.search(reply) is not None
