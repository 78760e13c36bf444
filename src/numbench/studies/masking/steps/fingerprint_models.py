"""The `source_models` stage: a hash of the models that a transfer tests, and of no others."""

from numbench.io import paths
from numbench.io.files import digest_files, write_text
from numbench.steps.inputs import Inputs


def run(inputs: Inputs, transfer: str) -> None:
    source = inputs.parameter("masking", "transfers", transfer, "source")
    models = paths.models("masking", source)
    digest = inputs.watch(str(models), lambda: digest_files([models]))
    write_text(paths.transfer_fingerprint(transfer), digest)
