"""`numbench upgrade`: move the current workspace to the installed version."""

import hashlib
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import atomic_path, write_json
from numbench.io.paths import template
from numbench.pipeline.runners.graph import count_by_kind, open_stages, with_followers
from numbench.pipeline.runners.lock import workspace_lock
from numbench.pipeline.workspaces.migrate import Migration, plan_migration
from numbench.pipeline.workspaces.replace_code import Replacement, plan_replacement, replace_code
from numbench.pipeline.workspaces.rescore import plan_rescoring, write_rescored
from numbench.pipeline.workspaces.template import CODE
from numbench.steps.fingerprints import Code
from numbench.studies.decoders.paths import decoder_transcripts
from numbench.studies.encoders.results import remember_encoder_order
from numbench.studies.evaluation.earlier_replies import describe_served, keep_served_transcripts
from numbench.studies.evaluation.paths import asked_transcripts
from numbench.studies.evaluation.results import EvaluationResults
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.registry import load_workspace


def upgrade_workspace(dry: bool) -> None:
    """Say what will change and what will go stale, and then, unless `dry`, do it.

    params.yaml, dvc.lock, data, models, answers and metrics are left as they are. The records
    beside the predictions only gain keys, and masked scores that were wrong are corrected.
    """
    workspace = load_workspace()
    params = workspace.params
    evaluation = workspace.results_as("evaluation", EvaluationResults).section
    prediction = workspace.results_as("prediction", PredictionResults).section
    has_own_code = Path(params.root) == Path(CODE)
    if has_own_code:
        _require_no_headline_of_the_users()
    with workspace_lock():
        replacement = plan_replacement() if has_own_code else None
        migration = plan_migration()
        lines = [*_describe_code(replacement, params.root), *_describe_records(migration)]
        if rescored := plan_rescoring():
            lines.append(
                f"Answers to questions: {len(rescored)} files get corrected masked scores."
            )
        lines += describe_served(evaluation, prediction.models)
        print(*lines, *_describe_stale_stages(), sep="\n", flush=True)
        if dry:
            print("Nothing was changed.")
            return
        for path, record in migration.records.items():
            write_json(path, record)
        write_rescored(rescored)
        remember_encoder_order(workspace)
        if not paths.QUOTED.exists():  # So that the report can be rebuilt without the corpora.
            write_json(paths.QUOTED, {})
        _keep_transcripts()
        keep_served_transcripts(evaluation)
        if replacement:
            replace_code(replacement)
            print(f"The workspace is at numbench {version('numbench')}.")


def _require_no_headline_of_the_users() -> None:
    """Refuse to upgrade if the `score` stage would then replace a folder that it did not write."""
    if paths.HEADLINE.exists() and f"- {paths.HEADLINE}:" not in Path("dvc.yaml").read_text():
        raise UserError(f"the `score` stage now writes {paths.HEADLINE}/. Rename yours first.")


def _keep_transcripts() -> None:
    """Put copies in place of the transcripts, which were outputs of stages up to version 0.3.

    `dvc checkout` and `dvc pull` delete an untouched folder that has ceased to be an output.
    """
    for folder in [*asked_transcripts("").glob("*"), *decoder_transcripts("", "").glob("*/*")]:
        if folder.is_dir():
            with atomic_path(folder) as copy:
                shutil.copytree(folder, copy)


def _describe_code(replacement: Replacement | None, root: str) -> Iterator[str]:
    if replacement is None:
        yield f"Code: that of the checkout at {Path(root).resolve()}, which git updates."
    elif not replacement.changes:
        yield "Code: already the installed version's."
    else:
        versions = f"from {replacement.old_version} to {version('numbench')}"
        yield f"Code: {len(replacement.changes)} files change, {versions}."
        for name, backup in replacement.backups.items():
            kept = ", and your own entries stay in it" if name.endswith(".yaml") else ""
            yield f"  You edited {name}. Your version is kept as {backup}{kept}."


def _describe_records(migration: Migration) -> Iterator[str]:
    if migration.records:
        yield f"Results: {len(migration.records)} records gain the settings that made them."
    for path in migration.unknown:
        yield f"  The settings of {path} are not in dvc.lock, and stay unknown until it is rerun."


def _describe_stale_stages() -> Iterator[str]:
    """Say which of the stages that have been run the new code makes stale."""
    fingerprints = Code(scripts=template("stages")).fingerprints()
    with open_stages() as (graph, stages):
        done = {name for name, stage in stages.items() if any(o.hash_info for o in stage.outs)}
        stale = {name for name in done - {"code"} if _ran_other_code(stages[name], fingerprints)}
    if not stale:
        yield "No stage goes stale."
        return
    following = (with_followers(graph, stale) & done) - stale
    yield f"Stale, since their code changes: {count_by_kind(x for x in graph if x in stale)}."
    if following:
        kinds = count_by_kind(x for x in graph if x in following)
        yield f"Stale only if those give other outputs: {kinds}."
    if models := sum(name.startswith("train") for name in stale):
        noun = "model" if models == 1 else "models"
        yield (
            f"`dvc repro` would train {models} {noun} again. Your results stay "
            "as they are until then. To rebuild only the reports from them, run:\n"
            "  dvc repro --single-item code score plot tables report"
        )


def _ran_other_code(stage: Any, fingerprints: dict[str, str]) -> bool:
    """Say whether dvc.lock gives a stage other fingerprints than these or, from 0.1, none."""
    folder = paths.FINGERPRINTS.name
    recorded = {
        path.name: dependency.hash_info.value
        for dependency in stage.deps
        if (path := Path(dependency.def_path)).parent.name == folder
    }
    if not recorded:
        return any("stages/" in dependency.def_path for dependency in stage.deps)
    return any(
        md5 != hashlib.md5(fingerprints.get(name, "").encode(), usedforsecurity=False).hexdigest()
        for name, md5 in recorded.items()
    )
