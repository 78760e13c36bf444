"""What is asked and how it is graded, with no model. The names in `__all__` are public."""

from numbench.tasks.item import Item
from numbench.tasks.prompt import Prompt
from numbench.tasks.written import WrittenTask

__all__ = ["Item", "Prompt", "WrittenTask"]
