"""Score the stored predictions on FT under each choice that the paper could have made otherwise.

Run it in profiles/base, after `dvc repro vocab@ft-bert`. Nothing is trained.
"""

import json
from collections import defaultdict

import pandas as pd

from numbench.config.cells import Cell, cells_by_corpus
from numbench.config.params import load_params
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.io.runs import read_runs
from numbench.report.published import published
from numbench.scoring.summary import summarise
from numbench.text import find_numerals

CORPUS = "ft"


def tested_numerals() -> pd.DataFrame:
    """The test examples by id, each with its tweet."""
    folder = paths.examples("prediction", CORPUS)
    examples, passages = (
        read_split(folder / f"{name}.parquet", "test").to_pandas().set_index("id")
        for name in ("examples", "passages")
    )
    return examples.assign(text=examples["passage"].map(passages["text"]))


def annotated_values() -> dict[str, set[float]]:
    """For each tweet, the values that FinNum's annotators gave a category."""
    values: defaultdict[str, set[float]] = defaultdict(set)
    for file in paths.raw(CORPUS).rglob("FinNum_test*.json"):
        for record in json.loads(file.read_bytes()):
            marked = find_numerals(" ".join(record["target_num"]))
            values[record.get("tweet", "").strip()] |= {numeral.value for numeral in marked}
    return dict(values)


def choices(examples: pd.DataFrame, cell: Cell) -> dict[str, pd.Series]:
    """Which numerals are tested under each choice."""
    assert cell.encoder is not None
    tokens = read_json(paths.encoder(cell.encoder) / "encoder.json")["numerals"]
    trained = read_json(paths.vocabulary(CORPUS, cell.encoder))["values"]
    vocabulary = trained if cell.is_trained else [value for _, value in tokens]
    annotated = annotated_values()

    def touches_a_letter(row: pd.Series) -> bool:
        around = row.text[: row.start][-1:] + row.text[row.end :][:1]
        return any(map(str.isalpha, around))

    def is_annotated(row: pd.Series) -> bool:
        return row.gold in annotated[row.text.strip()]

    return {
        "as we test": examples["gold"].notna(),
        "no numeral that touches a letter": ~examples.apply(touches_a_letter, axis=1),
        "no 39 of an entity": ~examples["apostrophe"],
        "only annotated values": examples.apply(is_annotated, axis=1),
        "only answers in the vocabulary": examples["gold"].isin(vocabulary),
    }


def main() -> None:
    examples, theirs = tested_numerals(), published("table3", CORPUS)
    for cell in cells_by_corpus(load_params())["prediction", CORPUS]:
        if cell.name not in theirs or not (runs := read_runs(cell.files)):
            continue
        for choice, is_tested in choices(examples, cell).items():
            kept = [
                x.with_records(x.records[is_tested.loc[x.records["id"]].to_numpy()]) for x in runs
            ]
            metrics = summarise({cell.name: kept})[cell.name]
            figures = {x: metrics[x] for x in ("n", "hit@1", "hit@1_low", "hit@1_high", "hit@10")}
            paper = {"paper": theirs[cell.name]["hit@1"]}
            print(json.dumps({"cell": cell.name, "choice": choice, **figures, **paper}))


if __name__ == "__main__":
    with errors_as_messages():
        main()
