"""Classifiers without a language model. They train and test on the original text."""

from collections import Counter
from collections.abc import Callable
from typing import Any

_LONGEST_TEXT = 2000  # Characters: about the 512 tokens that an encoder reads at most.


def majority(texts: list[str], labels: list[str], tests: list[str]) -> list[str]:
    """Predict the commonest training label for every text."""
    counts = Counter(labels)
    return [max(sorted(counts), key=counts.__getitem__)] * len(tests)


def digit_count(texts: list[str], labels: list[str], tests: list[str]) -> list[str]:
    """Classify by one threshold on a text's number of digits, fitted on the training split."""
    from sklearn.tree import DecisionTreeClassifier

    def digits(of: list[str]) -> list[list[int]]:
        return [[sum(map(text.count, "0123456789"))] for text in of]

    stump = DecisionTreeClassifier(max_depth=1, random_state=0).fit(digits(texts), labels)
    return stump.predict(digits(tests)).tolist()


def tfidf_pipeline() -> Any:
    """Return a linear SVM on character n-grams, not yet fitted."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    return make_pipeline(grams, LinearSVC(random_state=0))


def tfidf(texts: list[str], labels: list[str], tests: list[str]) -> list[str]:
    """Classify the beginning of each text with the SVM of `tfidf_pipeline`."""
    model = tfidf_pipeline()
    model.fit([text[:_LONGEST_TEXT] for text in texts], labels)
    return model.predict([text[:_LONGEST_TEXT] for text in tests]).tolist()


BASELINES: dict[str, Callable[[list[str], list[str], list[str]], list[str]]] = {
    "majority": majority,
    "digit_count": digit_count,
    "tfidf": tfidf,
}
