"""The decoder study's methods and tasks in words, from the records of the runs."""

from numbench.config.decoder_cells import DECODERS, Trial
from numbench.config.decoders import PLAIN_ENCODINGS, PLAIN_LOSS
from numbench.io.records import Record, read_corpus_record
from numbench.report.old_reader import OLD_READER, predates_the_reader
from numbench.report.results import Results
from numbench.report.staleness import differing_settings
from numbench.report.words import task_in_words
from numbench.tasks.drills import is_built_in_drill

LOSSES = {
    "cel": "cross-entropy",
    "ntl": "Number Token Loss",
    "soft": "soft targets",
    "ln": "Loss_NUM",
}
ENCODINGS = {
    "subwords": "subwords",
    "digits": "digits",
    "reversed": "reversed digits",
    "groups": "groups of three digits",
    "coupled": "coupled positions",
    "xval": "xVal",
    "fone": "FoNE",
    "bits": "bits",
}
MEANINGS = {
    "cel": "the usual loss. An encoding with a head of its own adds that head's loss",
    "ntl": "cross-entropy, plus the expected distance from the right digit",
    "soft": "cross-entropy, plus that with targets that fall off with the distance between digits",
    "ln": "cross-entropy, weighted by the squared log error of the number that is guessed",
    "subwords": "the pieces that the model's own tokenizer makes",
    "digits": "a token for each digit",
    "reversed": "a token for each digit, the last first",
    "groups": "a token for up to three digits",
    "coupled": "reversed digits, where those of one place value share a position",
    "xval": "one token times the value, and a head that regresses it",
    "fone": "one token with sines and cosines of the value, and a head that gives each digit",
    "bits": "one token with the value's 64 bits, and a head that gives each bit",
}
_DRILLS = {
    "drills/add": "sums",
    "drills/subtract": "differences",
    "drills/multiply": "products",
    "drills/compare": "comparisons",
}


def method_in_words(method: str) -> str:
    """Such as `Number Token Loss on digits`, or `FoNE`: cross-entropy goes without saying there."""
    loss, _, encoding = method.partition("_")
    told = ENCODINGS.get(encoding, encoding)
    if loss == PLAIN_LOSS and encoding not in PLAIN_ENCODINGS:
        return told
    return f"{LOSSES.get(loss, loss)} on {told}"


def trial_in_words(results: Results, trial: Trial) -> str:
    """Such as `padded sums`, or `SVAMP after training on skills`. No two are the same."""
    names = {task: _training_in_words(results, task) for task in results.params.decoders.tasks}
    name = names[trial.task]
    name = f"{name} ({trial.task})" if list(names.values()).count(name) > 1 else name
    return f"{task_in_words(trial.test)} after training on {name}" if trial.test else name


def changes_of(results: Results, trial: Trial, method: str) -> list[str]:
    """The names of what has changed since a method was tested. With any, it is out of date."""
    section, record = results.params.decoders, trial.record(method)
    if not record:
        return []
    now = section.settings_of(trial.task, method)
    now["material"] = section.material_of(trial.task).model_dump()
    changes = differing_settings(record["settings"], now)
    seeds = section.tasks[trial.task].seeds or results.params.seeds
    if list(map(str, seeds)) != list(record["seeds"]):
        changes.append("seeds")
    examples = read_corpus_record(DECODERS, trial.task).get("digest")
    if any(seed["trained_on"]["digest"] != examples for seed in record["seeds"].values()):
        changes.append("examples")
    return changes


def was_read_the_old_way(trial: Trial, method: str) -> bool:
    """Whether the old reader graded a method's replies. Those to drills are bare digits."""
    record = trial.record(method)
    if not record or trial.about.get("grading") != "written":
        return False
    tasks = [trial.test] if trial.test else record["settings"]["material"]["train"]
    return predates_the_reader(record) and not all(map(is_built_in_drill, tasks))


def reader_mark(trial: Trial, method: str) -> str:
    """What follows the name of such a method."""
    return f" ({OLD_READER})" if was_read_the_old_way(trial, method) else ""


def describe_trial(results: Results, trial: Trial, record: Record, metrics: Record) -> str:
    """A sentence on what one of a trial's methods was trained on, and tested on."""
    material, training = (record["settings"][key] for key in ("material", "training"))
    first, *_ = record["seeds"].values()
    size = f" of up to {material['digits']} digits" if material["digits"] else ""
    rates = training["learning_rates"]
    parts = [
        first["model"] + (", with LoRA" if record["settings"]["model"]["lora"] is not None else ""),
        f"{first['examples_seen']:,} examples of {', '.join(material['train'])}{size}",
        "filled up with zeros" if material["padded"] else "",
        f"{first['steps']:,} steps in {first['precision']}",
        f"the best of {len(rates)} learning rates on validation" if rates else "",
        "one seed" if metrics["seeds"] == 1 else f"the mean of {metrics['seeds']} seeds",
        _test_items(trial, metrics),
        "guessing scores 50" if material["train"] == ["drills/compare"] else "",
        trial.about["note"],
    ]
    return f"{trial_in_words(results, trial)}: {'; '.join(filter(None, parts))}."


def _test_items(trial: Trial, metrics: Record) -> str:
    asked, whole = metrics.get("n_asked", metrics["n"]), trial.about["n_available"]
    told = f"{metrics['n']:,} test items"
    if metrics["n"] < asked:
        told += " of the trained lengths"
    if "n_longer" in metrics:
        told += f", and {metrics['n_longer']:,} twice as long"
    return told + (f", a sample of {whole:,}" if asked < whole else "")


def _training_in_words(results: Results, task: str) -> str:
    entry, model = results.params.decoders.tasks[task], results.params.decoders.model_of(task)
    name = task
    if len(entry.train) == 1 and entry.train[0] in _DRILLS:
        name = f"{'padded' if entry.padded else 'unpadded'} {_DRILLS[entry.train[0]]}"
    return f"{name} with {model.name.rstrip('/').rpartition('/')[2]}" if model.name else name
