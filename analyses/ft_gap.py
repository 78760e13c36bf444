"""Score the stored predictions on FT under each choice that the paper could have made otherwise.

Run it in profiles/base, after `dvc repro vocab@ft-bert`. Nothing is trained.
"""

import json
from collections import defaultdict

import pandas as pd

from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.io.runs import read_runs
from numbench.runs.cell import Cell, Role
from numbench.scoring.summary import summarise
from numbench.studies.encoders.published import published
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.registry import load_workspace
from numbench.text import find_numerals

CORPUS = "ft"


def tested_numerals() -> pd.DataFrame:
    """Return the test examples by id, each with its tweet."""
    folder = paths.examples("prediction", CORPUS)
    examples, passages = (
        read_split(folder / f"{name}.parquet", "test").to_pandas().set_index("id")
        for name in ("examples", "passages")
    )
    return examples.assign(text=examples["passage"].map(passages["text"]))


def annotated_values() -> dict[str, set[float]]:
    """Return, for each tweet, the values that FinNum's annotators gave a category."""
    values: defaultdict[str, set[float]] = defaultdict(set)
    for file in paths.raw(CORPUS).rglob("FinNum_test*.json"):
        for record in json.loads(file.read_bytes()):
            marked = find_numerals(" ".join(record["target_num"]))
            values[record.get("tweet", "").strip()] |= {numeral.value for numeral in marked}
    return dict(values)


def choices(examples: pd.DataFrame, cell: Cell) -> dict[str, pd.Series]:
    """Return, for each choice, which numerals are tested under it."""
    tokens = read_json(paths.encoder(cell.encoder) / "encoder.json")["numerals"]
    trained = read_json(paths.vocabulary(CORPUS, cell.encoder))["values"]
    vocabulary = trained if cell.role is Role.TRAINED else [value for _, value in tokens]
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
    for cell in load_workspace().results_as("prediction", PredictionResults).cells_on(CORPUS):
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
