"""Which grading a study gives a corpus."""

from numbench.config.studies import ARM_CONTENTS, has_arms
from numbench.io.records import read_corpus_record
from numbench.scoring.gradings import GRADINGS, NUMERALS
from numbench.scoring.metric import Grading


def grading_of_corpus(study: str, corpus: str) -> Grading:
    """Return the grading of a corpus's cells. One that is not run yet is taken to have labels."""
    if not has_arms(study):
        return NUMERALS
    content = read_corpus_record(study, corpus).get("content", "labels")
    return GRADINGS[ARM_CONTENTS[content].grading]
