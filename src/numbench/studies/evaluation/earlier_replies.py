"""Keep what a served model replied under release 0.3, so that an upgrade does not pay for it again.

That release stored no replies, but its `ask` stages left transcripts. They become journals, which
the stage that asks the model reuses for the same prompts after its usual spot check.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from numbench.backends.loading import find_model
from numbench.backends.served.completions import Completion
from numbench.config.evaluated import ModelEntry
from numbench.io import paths
from numbench.io.files import read_json
from numbench.runs.journals import ServedJournals, Turns
from numbench.runs.replies import StoredReplies
from numbench.studies.evaluation.asking import replies_key
from numbench.studies.evaluation.params import Evaluation
from numbench.studies.evaluation.paths import asked_provenance, asked_results, asked_transcripts
from numbench.tasks.registry import expand_names

_SPEAKER = re.compile(r"(?:\A|\n\n)(user|assistant): ")


def describe_served(section: Evaluation, on_corpora: Mapping[str, ModelEntry]) -> Iterator[str]:
    """Say which served models have results and no stored replies, and so would be asked again.

    `on_corpora` are the models of the prediction study, which left no transcripts.
    """
    for name, asked in section.models.items():
        has_results = asked_results(name).is_dir()
        if asked.url and has_results and not StoredReplies.exist(replies_key(name)):
            is_kept = asked.revision or asked_transcripts(name).is_dir()
            what = "what has no finished reply on this machine" if is_kept else "everything again"
            yield f"Served model {name}: on its tasks, `dvc repro` would pay for {what}."
    for name, entry in on_corpora.items():
        corpora = [
            results.parent.name
            for results in sorted(paths.PREDICTIONS.glob(f"prediction/*/model-{name}"))
            if not StoredReplies.exist(Path("prediction", results.parent.name, name))
        ]
        if entry.url and corpora:
            what = "what is not in this machine's cache" if entry.revision else "everything again"
            yield f"Served model {name}: on {', '.join(corpora)}, `dvc repro` would pay for {what}."


def keep_served_transcripts(section: Evaluation) -> int:
    """Put the replies of served models' transcripts in their journals, and return their number."""
    count = 0
    for name, entry in section.models.items():
        results = asked_results(name)
        if StoredReplies.exist(replies_key(name)) or not asked_provenance(results).is_file():
            continue
        provenance = read_json(asked_provenance(results))
        for task in expand_names([*section.tasks, *entry.more_tasks]):
            folder = paths.task_folder(task)
            # The settings of that time, since params.yaml can name another model by now.
            settings = provenance.get(folder, {}).get("settings", {})
            transcript = asked_transcripts(name) / f"{folder}.jsonl"
            # Under a revision, the cache of replies has them already.
            if not settings.get("url") or settings["revision"] or not transcript.is_file():
                continue
            model = find_model(ModelEntry(model=settings["model"], url=settings["url"]))
            finished = list(_finished_replies(transcript))
            journals = ServedJournals(model, run="an upgrade", stage=results)
            journal = journals.open(task, [turns for turns, _ in finished], turn=1)
            known = journal.read()
            with journal.adding() as add:
                for place, (_, text) in enumerate(finished):
                    if place not in known:
                        add(place, list(Completion(text, "finished", settings["max_tokens"])))
            count += len(finished)
    return count


def _finished_replies(transcript: Path) -> Iterator[tuple[Turns, str]]:
    """Yield each prompt with its reply, unless that was cut short, or empty as a refusal is."""
    for line in transcript.read_bytes().splitlines():
        try:
            row = json.loads(line)
            _, *parts = _SPEAKER.split(row["prompt"])
            reply, is_cut_short = row["reply"], row["cut_short"]
        except (ValueError, KeyError, TypeError):  # It is only a log, which anyone may have edited.
            continue
        if reply and not is_cut_short:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            yield [{"role": role, "content": text} for role, text in pairs], reply
