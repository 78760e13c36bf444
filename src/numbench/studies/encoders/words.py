"""Corpora, baselines and encoders in words, for a reader who does not know their keys.

Whatever a user named keeps that name.
"""

from typing import NamedTuple


class PapersCorpus(NamedTuple):
    """A corpus that the papers print figures for."""

    title: str
    words: str
    meaning: str = ""  # For the glossary, where the words do not say enough.


CORPORA = {
    "wp": PapersCorpus("WP", "Wikipedia passages"),
    "sp": PapersCorpus("SP", "scientific papers"),
    "ft": PapersCorpus("FT", "financial tweets"),
    "at": PapersCorpus("AT", "article titles"),
    "sms": PapersCorpus("SMS", "SMS spam", "text messages, labelled as spam or as ham (not spam)"),
    "enron": PapersCorpus("Enron", "e-mail spam", "e-mail, labelled as spam or as ham (not spam)"),
    "drop": PapersCorpus(
        "DROP",
        "reading comprehension",
        "questions on Wikipedia passages, many of which turn on numbers",
    ),
}
GENERATED_PROBES = {
    "larger": "the larger of two counts",
    "winner": "the winner from two scores",
    "largest": "the largest of five counts",
    "decimals": "the larger of two decimals",
    "formats": "one value in two formats",
}
BASELINES = {
    "mode": "commonest numeral",
    "median": "median numeral",
    "copy": "copy from the text",
    "majority": "commonest label",
    "digit_count": "count of digits",
    "tfidf": "TF-IDF",
}
ENCODERS = {
    "google-bert/bert-base-uncased": "BERT-base",
    "FacebookAI/roberta-base": "RoBERTa-base",
    "google/bert_uncased_L-2_H-128_A-2": "a 2-layer BERT",
}
ENCODING_MEANINGS = {
    "subwords": "a numeral enters as the tokenizer's pieces",
    "mean": "a numeral enters as the mean of its pieces",
    "digits": "a numeral enters a digit at a time",
    "scientific": "a numeral enters as its significant digits and an exponent",
    "xval": "a numeral enters as one vector times its value",
    "fone": "a numeral enters as sines and cosines of its value",
    "relative": "ours: mean, plus the numeral's rank among those of its text",
}
