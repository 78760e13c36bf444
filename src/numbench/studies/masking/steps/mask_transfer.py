"""The `mask_transfer` stage: a transfer's target, rewritten for each test arm."""

from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.studies.masking.examples import Rewrites, rewrite_transfer
from numbench.studies.masking.params import Transfer


def run(inputs: Inputs, name: str) -> None:
    transfer = inputs.settings(Transfer, "masking", "transfers", name)
    inputs.file(paths.prepared(transfer.source) / "about.json")
    inputs.file(paths.prepared(transfer.target))
    arms, token = inputs.parameter("masking", "test_arms"), inputs.parameter("masking", "token")
    rewrite_transfer(name, transfer, Rewrites(arms, token, inputs.parameter("seeds")))
