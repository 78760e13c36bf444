"""How much of each split a study uses."""

from pydantic import PositiveInt

from numbench.config.base import Settings


class Sample(Settings):
    """At most so many examples; all of them where no number is given."""

    train: PositiveInt | None = None
    validation: PositiveInt | None = None
    test: PositiveInt | None = None


class Transfer(Settings):
    """Test the models of the corpus `source` on the corpus `target`."""

    source: str
    target: str
    sample: PositiveInt | None = None
