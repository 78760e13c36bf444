"""Whether a cell is out of date: what its records say, held against today's parameters.

Code is not compared. `make same-results` shows whether a change to it moves any result.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numbench.config.cells import Cell
from numbench.config.evaluated import DEFAULT_MAX_TOKENS, evaluation_settings
from numbench.config.models import model_settings
from numbench.config.params import Params
from numbench.config.training import Training, training_for
from numbench.io.records import Record, is_local_encoder, read_corpus_record, read_provenance


def changes_since_run(params: Params, cell: Cell, metrics: Record) -> list[str]:
    """The names of what differs now, such as `epochs`. What was not recorded cannot differ."""
    transfer = params.masking.transfers.get(cell.corpus)
    source = transfer.source if transfer else cell.corpus
    changes = []
    if not cell.has_been_run or metrics.get("seeds", 1) != len(cell.seeds):
        changes.append("seeds")
    for corpus in (source, cell.corpus):
        changes += _corpus_changes(params, cell.study, corpus)
    for record in read_provenance(cell.folder).values():
        for key, corpus in (("trained_on", source), ("tested_on", cell.corpus)):
            now = read_corpus_record(cell.study, corpus)
            if any(now.get(name, value) != value for name, value in record.get(key, {}).items()):
                changes.append("examples")
        if cell.encoder and not _is_same_encoder(params, cell.encoder, record):
            changes.append("encoder")
        if "settings" in record:
            changes += differing_settings(record["settings"], _settings_now(params, cell, source))
    return list(dict.fromkeys(changes))


def _corpus_changes(params: Params, study: str, corpus: str) -> Iterator[str]:
    """`corpus`, `sample` or `transfer`, where the examples were made with other settings."""
    recorded = read_corpus_record(study, corpus).get("settings", {})
    if transfer := params.masking.transfers.get(corpus):
        name, now = transfer.target, {"transfer": transfer.model_dump()}
    elif corpus not in getattr(params, study).corpora:  # Probes have no settings.
        return iter(())
    else:
        name, now = corpus, {"sample": getattr(params, study).corpora[corpus].sample.recorded()}
    now["corpus"] = (params.corpora.get(name) or params.files[name]).recorded()
    return (key for key, value in recorded.items() if now.get(key) != value)


def _is_same_encoder(params: Params, alias: str, record: Record) -> bool:
    """Compare names, and revisions if one is pinned. A folder's content is not read."""
    if folder := params.encoder_folders.get(alias):
        names = Path(folder).name, Path(folder).resolve().name
        return is_local_encoder(record) and record["model"] in names
    wanted = params.encoders[alias]
    pinned = re.fullmatch("[0-9a-f]{7,40}", wanted.revision or "")
    return record["model"] == wanted.model and record["revision"].startswith(
        pinned[0] if pinned else ""
    )


def _settings_now(params: Params, cell: Cell, corpus: str) -> dict[str, Any]:
    """What a run of the cell would record today."""
    content = params.model_dump(by_alias=True, exclude_unset=True)
    if cell.is_evaluated:
        study = content["prediction"]
        study["corpora"].setdefault(corpus, {})
        entry = params.prediction.evaluated()[cell.method]
        return evaluation_settings(entry, training_for(study, corpus, {}))
    if cell.model is None:
        return params.outside[cell.folder.name.removeprefix("outside-")].model_dump()
    model = cell.without_encoding(cell.model)
    return model_settings(content, cell.study, corpus, model, cell.encoding)


def differing_settings(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """The keys whose values differ. A setting of training that is newer had its default then."""
    flat = Training().model_dump() | then.get("training", {}) | then
    wanted = now.get("training", {}) | now
    if (flat["precision"], wanted.get("precision")) == ("bfloat16", "auto"):
        del wanted["precision"]  # It is what `auto` gives on some machines.
    if (flat.get("max_tokens"), wanted.get("max_tokens")) == (2048, DEFAULT_MAX_TOKENS):
        del wanted["max_tokens"]  # It was the default then.
    return [
        key for key, value in wanted.items() if key != "training" and flat.get(key, value) != value
    ]
