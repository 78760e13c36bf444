"""The sentences that say what made a table or a plot, written from the records of the runs.

params.yaml can have been edited since. Where it has, a caption names the cells that are out of
date.
"""

from collections.abc import Iterable

from numbench.config.cells import Cell
from numbench.config.studies import has_arms
from numbench.config.training import Training
from numbench.io.records import Record, is_local_encoder, read_corpus_record
from numbench.report.results import Results


def describe_setting(results: Results, study: str, corpora: list[str]) -> str:
    """The encoders, and then each corpus with the training on it."""
    described = (describe_corpus(results, study, corpus, with_training=True) for corpus in corpora)
    return " ".join([describe_encoders(results, study), *described])


def describe_corpus(
    results: Results, study: str, corpus: str, with_training: bool = False, title: str = ""
) -> str:
    """One sentence: what the corpus is, and how much of it was used."""
    about, title = read_corpus_record(study, corpus), title or results.title(corpus)
    if not about:
        return f"{title}: not run."
    used, sizes = results.sizes(study, corpus), []
    for split, name in (("train", "training"), ("test", "test")):
        if count := used.get(split):
            whole = about["available"][split]
            sizes.append(f"{count:,}" + f" (sampled from {whole:,})" * (count < whole) + f" {name}")
    is_spread = about.get("settings", {}).get("sample", {}).get("spread")
    is_spread = is_spread and any(used[x] < about["available"][x] for x in ("train", "test"))
    unit = {"labels": "texts", "questions": "questions"}.get(about["content"])
    parts = [
        "generated" if about["generated"] else "",
        about["note"],
        f"HTML entities {about['entities']}" if about["entities"] else "",
        "split in file order" if about["split"] == "ordered" and "source" not in about else "",
        f"{' and '.join(sizes)} {'numerals' if study == 'prediction' else unit}",
        "the sample is spread over the passages, so long ones weigh less" if is_spread else "",
        _describe_training(results, study, corpus, about.get("source")) if with_training else "",
    ]
    return f"{title}: {'; '.join(filter(None, parts))}."


def describe_encoders(results: Results, *studies: str) -> str:
    """One sentence: the encoders of these studies, and the number of seeds."""
    if not any(getattr(results.params, study).encoders for study in studies):
        return "The models are as they come, with no fine-tuning."
    by_study = {study: _list_encoders(results, study) for study in studies}
    if len(distinct := set(by_study.values())) > 1:
        names = ", and ".join(f"{names} for {study}" for study, names in by_study.items())
    else:
        names = "".join(distinct) or "none"
    scored = filter(None, map(results.metrics, results.cells_in(*studies)))
    seeds = max((metrics["seeds"] for metrics in scored), default=0)
    runs = {0: "not run", 1: "one seed"}.get(seeds, f"the mean of {seeds} seeds")
    return f"Encoder{'s' * (', ' in names)}: {names}; {runs}."


def encoder_name(results: Results, study: str, alias: str) -> str:
    """The model that was run under an alias or, if none was, the one that would be."""
    records = [results.record(cell) for cell in results.cells_in(study) if cell.encoder == alias]
    local = f"{alias} (a local folder)"
    names = [local if is_local_encoder(record) else record["model"] for record in records if record]
    planned = results.params.encoders.get(alias)
    return " or ".join(dict.fromkeys(names)) or (planned.model if planned else local)


def describe_replies(metrics: Record) -> str:
    """How many of a model's written guesses had each fault. It is empty if none was written."""
    if "n_empty" not in metrics:
        return ""
    refused = f", {metrics['n_refused']:,} refused" if metrics.get("n_refused") else ""
    return (
        f"{metrics['n_empty']:,} empty, {metrics['n_cut_short']:,} cut short, "
        f"{metrics['n_no_number']:,} with no number{refused}"
    )


def list_out_of_date(results: Results, cells: Iterable[Cell]) -> str:
    """Those of the cells that are out of date, by corpus and by what has changed."""
    groups: dict[tuple[str, str], list[str]] = {}
    for cell in filter(results.changes, cells):
        key = results.title(cell.corpus), ", ".join(results.changes(cell))
        groups.setdefault(key, []).append(cell.name)
    return "; ".join(
        f"{', '.join(names)} on {title} (changed: {changes})"
        for (title, changes), names in groups.items()
    )


def warn_out_of_date(results: Results, cells: Iterable[Cell]) -> str:
    """The end of a caption over these cells, which is empty if they are all current."""
    listed = list_out_of_date(results, cells)
    return f" Out of date, and shown as they were run: {listed}." if listed else ""


def _list_encoders(results: Results, study: str) -> str:
    suffixes = {cell.encoder: cell.suffix for cell in results.cells_in(study)}
    return ", ".join(
        encoder_name(results, study, alias)
        + (f" (rows ending in __{alias})" if suffixes.get(alias) else "")
        for alias in getattr(results.params, study).encoders
    )


def _describe_training(results: Results, study: str, corpus: str, source: str | None) -> str:
    """The training that most of the models had, and then that of each of the others."""
    amounts = {
        f"{cell.model}{cell.suffix}": _amount_of_training(record, study)
        for cell in results.cells(study, corpus)
        if cell.is_trained and (record := results.record(cell))
    }
    if not amounts:
        return ""
    usual = max(amounts.values(), key=list(amounts.values()).count)
    others = "".join(f" ({name}: {own})" for name, own in amounts.items() if own != usual)
    return usual + (f", on {results.title(source)}" if source else "") + others


def _amount_of_training(record: Record, study: str) -> str:
    if "settings" not in record:  # From version 0.1, and `numbench upgrade` has not added them.
        return "training settings not recorded"
    training = Training(**record["settings"]["training"])
    parts = [
        f"{training.epochs} epoch{'s' * (training.epochs > 1)}",
        f"windows of up to {training.window} tokens",
    ]
    if not has_arms(study) and training.masks_per_pass > 1:
        parts.append(f"up to {training.masks_per_pass} masks a training pass")
    if record["settings"].get("train_on_validation"):
        parts.append("then as many epochs on the validation split")
    if rates := training.learning_rates:
        parts.append(f"the best of {len(rates)} learning rates on validation")
    if training.precision == "bfloat16":
        parts.append("mixed precision")
    return ", ".join(parts)
