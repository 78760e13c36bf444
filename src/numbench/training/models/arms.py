"""Token ids for an arm's text, in which `<NUM>` and its kin are one token each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from numbench.backends.masked.encoder import load_pretrained
from numbench.backends.masked.tokens import SlotTokenizer, Tokens
from numbench.text.arms import placeholder_tokens
from numbench.text.rewrite import Span
from numbench.training.models.base import TaskModel


class ArmModel(TaskModel):
    """An encoder with every arm's placeholders, so that it can be tested on any arm."""

    def __init__(self, folder: Path, token: str, window: int, weights: bool) -> None:
        super().__init__()
        self.encoder, _ = load_pretrained(folder, weights)
        self.tokenizer = SlotTokenizer(folder)
        self.window = window
        names = placeholder_tokens(token)
        first = self.encoder.add_tokens(len(names))
        self._token_ids = {name: first + index for index, name in enumerate(names)}

    def tokenize(
        self, texts: Sequence[str], slots: Sequence[Sequence[Span]], offsets: bool = False
    ) -> Iterator[Tokens]:
        """Tokenise texts in which each of the `slots` holds a placeholder."""
        tokenised = self.tokenizer.tokenize(texts, slots, offsets)
        for text, spans, tokens in zip(texts, slots, tokenised, strict=True):
            tokens.ids[tokens.slots] = [self._token_ids[text[start:end]] for start, end in spans]
            yield tokens
