"""Which column of a user's table is the text, and which the label."""

from numbench.corpora.files.sheet import Sheet, column_key
from numbench.io.errors import UserError

TEXT_NAMES = set(
    "text texts message body sentence passage content tweet review comment sms email document "
    "paragraph description headline".split()
)
LABEL_NAMES = {"label", "labels", "class", "category", "target", "sentiment"}
NO_LABEL = "none"
_ROWS_SAMPLED = 2000
_MOST_CLASSES = 50


def text_column(sheet: Sheet, wanted: str | None, label: str | None) -> int:
    """The index of the column that is `wanted`, or else of the one that looks like text."""
    if wanted is not None:
        return sheet.require(wanted)
    free = [at for at, name in enumerate(sheet.columns) if name != label]
    words = {at: _mean_words(sheet, at) for at in free}
    longest = max(words.values(), default=0)
    wordy = [at for at in free if words[at] >= max(2, longest / 3)]
    named = [at for at in free if column_key(sheet.columns[at]) in TEXT_NAMES]
    exactly_named = [at for at in named if column_key(sheet.columns[at]) == "text"]
    choices = exactly_named or [at for at in named if at in wordy] or wordy or named or free
    if len(choices) != 1:
        raise _ambiguous(sheet, "text", choices)
    return choices[0]


def label_column(sheet: Sheet, wanted: str | None, text: int) -> int | None:
    """The index of the column that is `wanted`, or that looks like labels, if there is one."""
    if wanted is not None:
        is_refusal = wanted == NO_LABEL and sheet.find(wanted) is None
        return None if is_refusal else sheet.require(wanted)
    free = [at for at in range(len(sheet.columns)) if at != text]
    named = [at for at in free if column_key(sheet.columns[at]) in LABEL_NAMES]
    exactly_named = [at for at in named if column_key(sheet.columns[at]) == "label"]
    choices = exactly_named or named or [at for at in free if _has_classes(sheet, at)]
    if len(choices) > 1:
        raise _ambiguous(sheet, "label", choices, f", or to {NO_LABEL} for no labels")
    return choices[0] if choices else None


def _mean_words(sheet: Sheet, index: int) -> float:
    texts = [text for text in sheet.texts(index) if text][:_ROWS_SAMPLED]
    worded = [text.split(maxsplit=50) for text in texts if any(map(str.isalpha, text))]
    return sum(map(len, worded)) / max(len(texts), 1)


def _has_classes(sheet: Sheet, index: int) -> bool:
    values = [value for text in sheet.texts(index) if (value := text.strip())]
    classes = len(set(values))
    is_filled = 2 * len(values) > len(sheet.records)
    return is_filled and 2 <= classes <= min(_MOST_CLASSES, len(values) * 2 / 3)


def _ambiguous(sheet: Sheet, role: str, choices: list[int], other_choice: str = "") -> UserError:
    return UserError(
        f"{sheet.name}: the {role} could be in {' or '.join(sheet.columns[at] for at in choices)}. "
        f"Its columns are {', '.join(sheet.columns)}. "
        f"Set --{role} (`{role}` in params.yaml) to one of them{other_choice}."
    )
