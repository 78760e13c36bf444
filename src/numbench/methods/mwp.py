"""Masked word prediction without fine-tuning, over the encoder's own numeral tokens."""

from numbench.methods import Distribution, Masks, Method, Setup


class Untuned(Method):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.token_values = setup.own_tokens.values
        self.output = setup.own_tokens.as_layer()

    def distributions(self, masks: Masks) -> list[Distribution]:
        rows = self.output(masks.vectors).softmax(-1).cpu().numpy()
        return [Distribution(self.token_values, row) for row in rows]


METHOD = Untuned
