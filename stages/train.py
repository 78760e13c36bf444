"""Fine-tune one model. Each study imports only its own code, which is what DVC tracks for it."""

import sys

from numbench.common.errors import plain_errors


def main(study: str, corpus: str, method: str, alias: str, seed: str) -> None:
    if study == "prediction":
        from numbench.models.prediction.train import train_method

        train_method(corpus, method, alias, int(seed))
    else:
        from numbench.models.masking.train import train_arm

        train_arm(study, corpus, method, alias, int(seed))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
