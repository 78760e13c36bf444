"""Find the places where a reply marks its answer: a box, `####`, `Answer:` or `the answer is`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from numbench.text.quantities import SCALES
from numbench.text.replies import BRACED

# A box holds the answer, a phrase is followed by it, and a label heads a passage that gives it.
MarkKind = Literal["box", "phrase", "label"]

_ANSWER = r"(?<![a-z])answer(?: (?:to|for|of) [^\n.:]{1,60}?)?[*\"']{0,3}"
_IS = r"(?:,? \w{2,12},?)?? (?:is|equals|(?:should|must|will|has to) be)\b"
_MARK = re.compile(
    rf"""(?=[\\<a答\#])  # What any mark begins with. Saying it first saves time.
     (?: (?: \\(?:boxed|fbox)[ ]?\{{(?P<box>{BRACED})\}}
           | <answer>(?P<tag>[^<]{{1,2000}})</answer>
           | <\|begin_of_box\|>(?P<tokens>[^<]{{1,2000}})<\|end_of_box\|>
         ) (?P<scale> [ $]{{1,3}}(?:{"|".join(SCALES)})\b | % )?
       | (?P<phrase> (?-x:{_ANSWER}{_IS}) | 答案[是为為]
                   | (?<!\#)\#{{4}} (?=[^\w\n]{{0,4}}\d) )
       | (?P<label> (?-x:{_ANSWER}(?: ?[:=]|[ \t]{{0,3}}(?=\n))) | 答案[:：] ) )""",
    re.IGNORECASE | re.VERBOSE,
)
# `The answer would be` is often hypothetical, so it counts only at the end, with no other mark.
_TENTATIVE = re.compile(rf"(?i){_ANSWER} (?:was|would be|seems to be)\b(?=(.{{1,40}})\Z)")
_HAS_MARK = re.compile(r"(?i)answer|box|####|答案")
_OTHER_ANSWER = re.compile(r"(?i)\b(?:an)?(?:other|alternative|possible|second|wrong|incorrect) \Z")
_HEADING = re.compile(r"(?m)^#### \d[^\n]{0,9} [^\W\d][^\n]{0,200}\n\s{0,9}\S")
# The phrase ends its line, or goes on in words: `The answer is found by adding`.
_OPENS_PASSAGE = re.compile(r"[*:\s]{0,9}\n| (?:\w+ed|found|given|what|as follows)\b")
_END_OF_FIELD = re.compile(r"[\"']?,\s{0,9}[\"']\w{1,30}[\"']:")  # In JSON.
_JOINING_WORDS = {"or", "and", "maybe", "perhaps", "possibly", "the"}


class Mark(NamedTuple):
    """A mark, and the text that it points to, which ends before the next mark."""

    kind: MarkKind
    text: str
    start: int
    end: int


def find_marks(reply: str) -> list[Mark]:
    """Return the marks of a plain reply, in order."""
    matches = list(_matches(reply))
    ends = [match.start() for match in matches[1:]] + [len(reply)]
    marks = []
    for match, end in zip(matches, ends, strict=False):
        if match["phrase"] or match["label"]:
            text = _END_OF_FIELD.split(reply[match.end() : end], maxsplit=1)[0]
            opens_passage = match["label"] or _OPENS_PASSAGE.match(text)
            kind: MarkKind = "label" if opens_passage else "phrase"
            marks.append(Mark(kind, text.lstrip(":： \t\r\n"), *match.span()))
        elif boxed := (match["box"] or match["tag"] or match["tokens"] or "").strip():
            scale = (match["scale"] or "").replace("$", "")
            marks.append(Mark("box", boxed + scale, *match.span()))
    if not marks and (tentative := _TENTATIVE.search(reply, max(len(reply) - 200, 0))):
        return [Mark("phrase", tentative[1].strip(), *tentative.span())]
    return marks


def are_side_by_side(reply: str, first: Mark, second: Mark) -> bool:
    """Return whether two marks are offered together, as in `\\boxed{3} or \\boxed{4}`."""
    between = re.sub(r"\([^()]*\)", "", reply[first.end : second.start]).lower()
    return {*re.findall(r"[^\W\d_]+", between)} <= _JOINING_WORDS


def _matches(reply: str) -> Iterator[re.Match[str]]:
    if not _HAS_MARK.search(reply):  # A much quicker search.
        return
    for match in _MARK.finditer(reply):
        is_other = _OTHER_ANSWER.search(reply, max(match.start() - 20, 0), match.start())
        if not (is_other or _HEADING.match(reply, match.start())):
            yield match
