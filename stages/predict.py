"""Test the models of one method or arm, at every seed."""

import sys

from numbench.common.errors import plain_errors


def main(study: str, corpus: str, method: str, alias: str) -> None:
    if study == "prediction":
        from numbench.models.prediction.predict import predict_method, predict_untuned

        if method == "mwp":
            predict_untuned(corpus, alias)
        else:
            predict_method(corpus, method, alias)
    else:
        from numbench.models.masking.predict import predict_arm

        predict_arm(study, corpus, method, alias)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
