"""The sentences that say what made a table or a plot, written from the records of the runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from numbench.config.training import Training
from numbench.io.provenance import Provenance
from numbench.report.results import Workspace
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Table
from numbench.report.verdicts import verdicts_table
from numbench.report.words import listed
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Verdict
from numbench.studies.encoders.results import EncoderResults, encoder_studies, weights_name


def describe_setting(results: EncoderResults, corpora: list[str]) -> str:
    """Describe the encoders, and then each corpus with the training on it."""
    described = (describe_corpus(results, corpus, with_training=True) for corpus in corpora)
    return " ".join([describe_encoders([results], corpora), *described])


def describe_corpus(
    results: EncoderResults, corpus: str, with_training: bool = False, title: str = ""
) -> str:
    """Say in one sentence what a corpus is, and how much of it was used."""
    about, words, short = (
        results.about(corpus),
        results.unmarked_corpus(corpus),
        results.title(corpus),
    )
    title = title or (short if words == short else f"{words[0].upper()}{words[1:]} ({short})")
    if not about:
        return f"{title}: not run."
    used, whole, sizes = results.sizes(corpus), about["available"], []
    for split, name in (("train", "training"), ("test", "test")):
        if count := used.get(split):
            sampled = f" (sampled from {whole[split]:,})" if count < whole[split] else ""
            sizes.append(f"{count:,}{sampled} {name}")
    is_spread = about.get("settings", {}).get("sample", {}).get("spread")
    is_spread = is_spread and any(used[split] < whole[split] for split in ("train", "test"))
    parts = [
        "generated" if about["generated"] else "",
        about["note"],
        f"HTML entities {about['entities']}" if about["entities"] else "",
        "split in file order" if about["split"] == "ordered" and "source" not in about else "",
        f"{' and '.join(sizes)} {results.unit_of(corpus)}",
        "the sample is spread over the passages, so long ones weigh less" if is_spread else "",
        _describe_training(results, corpus) if with_training else "",
    ]
    return f"{title}: {'; '.join(filter(None, parts))}."


def describe_encoders(studies: Sequence[EncoderResults], corpora: Collection[str] = ()) -> str:
    """Name these studies' encoders in one sentence, with the seeds on `corpora`, or on all."""
    if not any(results.section.encoders for results in studies):
        return "The models are as they come, with no fine-tuning."
    by_study = {results.study: _list_encoders(results) for results in studies}
    if len(distinct := set(by_study.values())) > 1:
        names = ", and ".join(f"{names} for {study}" for study, names in by_study.items())
    else:
        names = "".join(distinct) or "none"
    seeds = _describe_seeds(studies, corpora)
    return f"{'Encoders' if ', ' in names else 'Encoder'}: {names}; {seeds}."


def describe_runs(results: EncoderResults, cells: list[Cell]) -> str:
    """End a plot's caption: the encoders, and any cells that are of a sample or out of date."""
    names = ", ".join(dict.fromkeys(cell.name for cell in cells if results.part_mark(cell)))
    of_parts = f" Scored on a sample of the test set: {names}." if names else ""
    encoders = describe_encoders([results], {cell.corpus for cell in cells})
    return encoders + of_parts + warn_out_of_date(results.workspace, cells)


def tabulate_verdicts(workspace: Workspace, verdicts: list[Verdict], section: str = "") -> Table:
    """Make the table of these verdicts, with the encoders of any that are on encoders."""
    tested = {verdict.setting.study for verdict in verdicts}
    studies = [results for results in encoder_studies(workspace) if results.study in tested]
    models = describe_encoders(studies) if studies else ""
    return verdicts_table(workspace, verdicts, section, models)


def _list_encoders(results: EncoderResults) -> str:
    suffixes = {cell.encoder: cell.suffix for cell in results.cells}
    return ", ".join(
        results.encoder_name(alias)
        + (f" (rows ending in __{alias})" if suffixes.get(alias) else "")
        for alias in results.section.encoders
    )


def _describe_seeds(studies: Sequence[EncoderResults], corpora: Collection[str]) -> str:
    """Say how many seeds were run, and name each corpus that has fewer than the others."""
    scored = [(results, x) for results in studies for x in results.cells if results.metrics(x)]
    seeds: dict[str, int] = defaultdict(int)
    for results, cell in scored:
        if cell.role is Role.TRAINED and (not corpora or cell.corpus in corpora):
            corpus = results.unmarked_corpus(results.source_of(cell.corpus))
            seeds[corpus] = max(seeds[corpus], results.metrics(cell)["seeds"])
    if not seeds:
        return "one seed" if scored else "not run"
    most, *fewer = sorted(set(seeds.values()), reverse=True)
    parts = [_seeds_in_words(most)]
    for count in fewer:
        names = [corpus for corpus in seeds if seeds[corpus] == count]
        parts.append(f"but {_seeds_in_words(count)} on {listed(names)}")
    return ", ".join(parts)


def _seeds_in_words(count: int) -> str:
    return "one seed" if count == 1 else f"the mean of {count} seeds"


def _describe_training(results: EncoderResults, corpus: str) -> str:
    """Describe the training that most of the models had, and then that of each of the others."""
    amounts = {
        weights_name(cell) + cell.suffix: _amount_of_training(cell, record)
        for cell in results.cells_on(corpus)
        if cell.role is Role.TRAINED and (record := results.provenance(cell))
    }
    if not amounts:
        return ""
    usual = max(amounts.values(), key=list(amounts.values()).count)
    others = "".join(f" ({name}: {own})" for name, own in amounts.items() if own != usual)
    source = results.about(corpus).get("source")
    return usual + (f", on {results.title(source)}" if source else "") + others


def _amount_of_training(cell: Cell, record: Provenance) -> str:
    if "settings" not in record:  # From version 0.1, and `numbench upgrade` has not added them.
        return "training settings not recorded"
    training = Training(**record["settings"]["training"])
    parts = [
        "1 epoch" if training.epochs == 1 else f"{training.epochs} epochs",
        f"windows of up to {training.window} tokens",
    ]
    if not cell.arm and training.masks_per_pass > 1:
        parts.append(f"up to {training.masks_per_pass} masks a training pass")
    if record["settings"].get("train_on_validation"):
        parts.append("then as many epochs on the validation split")
    if rates := training.learning_rates:
        parts.append(f"the best of {len(rates)} learning rates on validation")
    if training.precision == "bfloat16":
        parts.append("mixed precision")
    return ", ".join(parts)
