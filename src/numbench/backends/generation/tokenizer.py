"""Turn a prompt into the text and the tokens that a model reads, and its tokens into text."""

import copy
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from jinja2 import TemplateError
from tokenizers import Tokenizer, normalizers

from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt

# Put inside a special token that a user's text spells, so that it is not matched, and removed
# before the text is split into tokens. Unicode sets it aside for a program's own use.
_BREAK = "\ufdd0"
_QUESTION, _ANSWER = "QUESTION", "ANSWER"
Fields = Mapping[str, Any] | None  # A user's `request`.
# A template has these from numbench or the tokenizer.
_NOT_A_USERS = re.compile(r"add_generation_prompt|chat_template|tokenize|messages?|role|content")


# Llama 3.2's template prints this day where it has no clock.
_TODAY = datetime(2024, 7, 26, tzinfo=UTC)
_CODES = [f"%{flag}{letter}" for letter in "aAbBcdDeFHIjmMpRSTuUwWxXyYzZ" for flag in ("", "-")]
# It is a macro because transformers hands a template nothing but plain data.
_FIXED_CLOCK = """\
{% macro strftime_now(format) %}
{% set time = namespace(text=format) %}
{% for code, value in VALUES.items() %}
{% set time.text = time.text.replace(code, value) %}
{% endfor %}
{{ time.text }}{% endmacro %}
""".replace("VALUES", json.dumps({code: _TODAY.strftime(code) for code in _CODES}))


def _with_fixed_date(template: str) -> str:
    """Fix the time that `strftime_now` gives a chat template, so prompts never change by day."""
    return _FIXED_CLOCK + template


def _in_parts(turns: list[dict[str, str]]) -> list[dict[str, object]]:
    return [{**turn, "content": [{"type": "text", "text": turn["content"]}]} for turn in turns]


def _template_variables(tokenizer: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a user's fields as variables of the chat template, which must name them all.

    A server takes them under `chat_template_kwargs`, so they are taken from there too.
    """
    name, variables = tokenizer.name_or_path or "the model", dict(fields)
    if not tokenizer.chat_template:
        raise UserError(f"{name} has no chat template, so nothing would read `request`.")
    if isinstance(variables.get("chat_template_kwargs"), dict):
        variables |= variables.pop("chat_template_kwargs")
    named = set(re.findall(r"\w+", tokenizer.get_chat_template()))
    if unused := [key for key in variables if key not in named or _NOT_A_USERS.fullmatch(key)]:
        raise UserError(
            f"`request`: the chat template of {name} takes no `{unused[0]}`. Leave it out. A local "
            "model is always greedy, so a field such as `temperature` is for a server alone."
        )
    return variables


class PromptTokenizer:
    """Tokenises prompts with a model's chat template. It changes only a copy of the tokenizer."""

    def __init__(self, tokenizer: Any, is_causal: bool, fields: Fields = None) -> None:
        self._tokenizer = tokenizer
        self._variables = _template_variables(tokenizer, fields) if fields else {}
        self._backend: Tokenizer = copy.deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = False
        added = self._backend.get_added_tokens_decoder()
        self._special = {token: each.content for token, each in added.items() if each.special}
        self._special_pattern = re.compile("|".join(map(re.escape, self._special.values())) or "$^")
        self.has_chat = bool(tokenizer.chat_template)
        self._before, after = self._tokens_around_a_document()
        self._after = [] if is_causal else after  # A causal model is to go on with the document.

    def render(self, prompt: Prompt) -> str:
        """Return the prompt as the text that the model reads."""
        if prompt.style == "plain":
            return prompt.as_lines()
        return self._in_template(prompt.as_turns())

    def encode(self, prompt: Prompt) -> list[int]:
        """Return a prompt's tokens. A special token that the user's text spells is plain text."""
        if prompt.style == "plain":
            return [*self._before, *self._ids(self._broken(prompt.as_lines())), *self._after]
        turns = [turn | {"content": self._broken(turn["content"])} for turn in prompt.as_turns()]
        return self._ids(self._in_template(turns))

    def require_system_prompt_read(self, prompt: Prompt) -> None:
        """Refuse a system prompt that the chat template would leave out."""
        if prompt.system and self.render(prompt) == self.render(replace(prompt, system="")):
            raise UserError(
                f"the chat template of {self._tokenizer.name_or_path} leaves out a system prompt. "
                "Ask it with --style plain."
            )

    def decode(self, tokens: Sequence[int], with_special: bool) -> str:
        return self._backend.decode(tokens, skip_special_tokens=not with_special)

    @cached_property
    def before_a_reply(self) -> str:
        """The text that the chat template puts between a question and the reply."""
        return self.render(Prompt(_QUESTION)).rpartition(_QUESTION)[2]

    @cached_property
    def end_of_turn(self) -> list[int]:
        """The special token with which the template closes a reply, if there is one."""
        turns = Prompt("", solved=((_QUESTION, _ANSWER),)).as_turns()[:2]
        closing = self._in_template(turns, is_open=False).rpartition(_ANSWER)[2].lstrip()
        return [token for token in self._ids(closing)[:1] if token in self._special]

    def is_chat_marker(self, token: int) -> bool:
        """Return whether a token opens or closes a turn of the model's chat template."""
        return self._opens_a_turn(token) or (self._takes_turns and token in self.end_of_turn)

    @cached_property
    def _takes_turns(self) -> bool:
        try:
            return bool(self.render(Prompt(_QUESTION, solved=((_QUESTION, _ANSWER),))))
        except UserError:
            return False

    def _in_template(self, turns: list[dict[str, str]], is_open: bool = True) -> str:
        return self._apply_template(_in_parts(turns) if self._needs_parts else turns, is_open)

    @cached_property
    def _needs_parts(self) -> bool:
        """Whether the template takes a turn only as a list of parts, as some for images do."""
        turns = Prompt(_QUESTION).as_turns()
        with suppress(UserError):
            if _QUESTION in self._apply_template(turns, is_open=True):
                return False
        with suppress(UserError, TypeError):
            return _QUESTION in self._apply_template(_in_parts(turns), is_open=True)
        return False

    def _apply_template(self, turns: Sequence[Mapping[str, object]], is_open: bool) -> str:
        name = self._tokenizer.name_or_path
        if not self.has_chat:
            raise UserError(f"{name} has no chat template. Ask it with --style plain.")
        template = _with_fixed_date(self._tokenizer.get_chat_template())
        try:
            return self._tokenizer.apply_chat_template(
                turns,
                chat_template=template,
                add_generation_prompt=is_open,
                tokenize=False,
                **self._variables,
            )
        except TemplateError as error:
            raise UserError(
                f"the chat template of {name} does not take the prompt. Ask it with --style plain. "
                f"The cause: {error}"
            ) from None

    def _tokens_around_a_document(self) -> tuple[list[int], list[int]]:
        """Return the tokens added before a text, without any chat marker, and those after it."""
        encoding = self._backend.encode("1")
        own = [place for place, added in enumerate(encoding.special_tokens_mask) if not added]
        before, after = encoding.ids[: own[0]], encoding.ids[own[-1] + 1 :]
        return [token for token in before if not self._opens_a_turn(token)], after

    def _opens_a_turn(self, token: int) -> bool:
        opener = f"{self._backend.id_to_token(token)}user"
        return self._takes_turns and opener in self.render(Prompt(_QUESTION))

    def _broken(self, text: str) -> str:
        """Insert breaks into any special token that a text spells, so that it is not matched."""
        return self._special_pattern.sub(lambda found: _BREAK.join(found[0]), text)

    def _ids(self, text: str) -> list[int]:
        if _BREAK not in text:
            return self._backend.encode(text, add_special_tokens=False).ids
        encoding = self._mending_backend.encode(text, add_special_tokens=False)
        unknown = self._tokenizer.unk_token_id
        return [  # SentencePiece has `</s>` among its pieces, and so can still match it.
            unknown if token in self._special and _BREAK in text[start:end] else token
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
        ]

    @cached_property
    def _mending_backend(self) -> Tokenizer:
        """A tokenizer that removes each break, after it has looked for special tokens."""
        settings = json.loads(self._backend.to_str())
        for added in settings["added_tokens"]:
            added["normalized"] &= not added["special"]
        backend = Tokenizer.from_str(json.dumps(settings))
        steps = [normalizers.Replace(_BREAK, ""), backend.normalizer]
        backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
        return backend
