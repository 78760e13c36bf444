"""NumerSense: sentences of common sense, in which the hidden number is one of twelve words."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from numbench.config.corpora import Source, read_sources
from numbench.corpora.download import find_or_fetch
from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.io.paths import cache_folder, template
from numbench.tasks.hidden_numerals import Gaps, HiddenNumerals
from numbench.tasks.task import TaskOptions

NOTE = "a sample of its test set, the 200 probes whose answers are public"
_COUNTED = "zero one two three four five six seven eight nine ten".split()
WORD_VALUES = {"no": 0.0} | {word: float(value) for value, word in enumerate(_COUNTED)}
_SPLIT_OF_FILE = {"validation.masked.tsv": "test", "train.masked.tsv": "train"}


class NumerSense(HiddenNumerals):
    """Hides the number word of each probe. A probe has no other numeral for a baseline to copy."""

    choices = WORD_VALUES
    baseline_names = ("mode", "median")


def open_numersense(name: str, options: TaskOptions) -> NumerSense:
    """Fetch the public probes."""
    if options.split not in (None, "test"):
        raise UserError(f"--split: {name} is asked on its public probes only. Leave it out.")
    source = read_sources(template("corpora.yaml"))[name]
    passages, examples = read_probes(name, source, cache_folder("downloads"))
    test, train = (examples.filter(pc.field("split") == split) for split in ("test", "train"))
    return NumerSense(name, options, Gaps(test, train, passages, NOTE))


def read_probes(name: str, source: Source, downloads: Path) -> tuple[pa.Table, pa.Table]:
    """Return the sentences with their answers filled in, and one example for each.

    A probe that stands twice is kept twice, as its authors score it, and is one group.
    """
    passages: list[dict[str, object]] = []
    examples: list[dict[str, object]] = []
    repeats: Counter[str] = Counter()
    for file in source.files:
        for line in find_or_fetch(name, file, downloads).read_text(encoding="utf-8").splitlines():
            sentence, _, word = line.rpartition("\t")
            before, _, after = sentence.partition("<mask>")
            group = digest_text(sentence)
            key = f"{group}_{repeats[group]}"
            repeats[group] += 1
            common = {"id": key, "group": group, "split": _SPLIT_OF_FILE[file.name]}
            place = {"passage": key, "start": len(before), "end": len(before + word)}
            passages.append(common | {"text": before + word + after})
            examples.append(common | place | {"gold": WORD_VALUES[word]})
    return pa.Table.from_pylist(passages), pa.Table.from_pylist(examples)
