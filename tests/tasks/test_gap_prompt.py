"""How a gap is put to a model that writes, and how its guesses are read."""

import pytest
from helpers.chat_server import guesses_in
from helpers.support import ROOT
from hypothesis import given
from hypothesis import strategies as st

from numbench.backends import Question
from numbench.tasks.gap_prompt import ONE_OF, prompt_for, prompt_for_several
from numbench.tasks.numersense import WORD_VALUES
from numbench.tasks.task import TaskOptions

OPEN = Question("It has ", " legs.")


@pytest.mark.parametrize(
    ("reply", "values"),
    [
        ("25\n1,250.5\n25", [25, 1250.5]),
        ("1. 25\n2. 1\n3. 3", [25, 1, 3]),
        ("**1.** 25  **2.** 30", [25, 30]),
        ("1\n2\n3", [1, 2, 3]),
        ("1.5\n2.5", [1.5, 2.5]),
        ("Here are 10 guesses:\n1) $5\n2) 7%", [5, 7]),
        ("Top 3: 8, 9, 4", [8, 9, 4]),
        ("It is 1. Or else 2. Surely.", [1, 2]),
        ("It is 12, as this shows:\nnothing", [12]),
        ("<think>3 or 4?</think>\n8", [8]),
        ("3 or 4?</think>8", [8]),
        (" ".join(map(str, range(30))), list(range(10))),
        ("These are my ten most likely guesses.\n\n12\n15", [12, 15]),
        ("I can offer 3 different options! 12, 15, 9", [12, 15, 9]),
        ("The number is 42.\nOthers:\n40\n41", [42, 40, 41]),
        ("It has [MASK] legs.\n6\n8", [6, 8]),
        ("Option 1: 70\nOption 2: 2\nOption 3: 90", [70, 2, 90]),
        ("**Guess #1:** 70\n**Guess #2:** 80", [70, 80]),
        ("1st guess: 70\n2nd guess: 80", [70, 80]),
        ("1 - 70\n2 - 80", [70, 80]),
        ("| Rank | Guess |\n|---|---|\n| 1 | 70 |\n| 2 | 80 |", [70, 80]),
        ("1. 70 (as in 1999)\n2. 80 - 15% sure\n3. 1", [70, 80, 1]),
        ("1 (likeliest)\n2 - possible", [1, 2]),
        ("1. \\boxed{5} (likely)\n2. \\boxed{6}", [5, 6]),
        ("Answer: 5\nAnswer: 6", [5, 6]),
        ("5\nConfidence: 90%", [5]),
        ("40\n41\nThe answer is 41.", [41, 40]),
        ('```json\n[{"value": 5, "probability": 0.6}, {"value": 7, "rank": 2}]\n```', [5, 7]),
        ('{"guesses": [100,200,300], "confidence": 0.5}', [100, 200, 300]),
        ("1.5 million\nQ3\n\\sqrt{7}\n20 m^2", [1.5, 3, 20]),
    ],
)
def test_a_reply_gives_its_numbers_in_order(reply, values):
    ranking = guesses_in(OPEN, reply, is_cut_short=False)
    assert (ranking.values, ranking.faults) == (values, [])


@pytest.mark.parametrize(
    ("reply", "is_cut_short", "values", "faults"),
    [
        (" \n", False, [], ["empty"]),
        ("Many.", False, [], ["no_number"]),
        ("<think>3 or 4", True, [], ["cut_short", "empty"]),
        ("8\n19", True, [8], ["cut_short"]),
        ("8,9,19", True, [8, 9], ["cut_short"]),
        ("8\n19\n", True, [8, 19], ["cut_short"]),
        ("1. 8\n2. ", True, [8], ["cut_short"]),
        ("Guess 1: 8\nGuess 2:", True, [8], ["cut_short"]),
        ("Here are 10 guesses:\n1. 8 legs\n2. 6 legs\n3. 1", True, [8, 6], ["cut_short"]),
        ("8\n6\nSpiders have 8, while all 6", True, [8, 6], ["cut_short"]),
        ("Hmm, 3?</think>It is 8, or else 6, or", True, [8, 6], ["cut_short"]),
        ("The missing number is 8. Spiders, unlike the 6", True, [8], ["cut_short"]),
        # Thinking, where the chat template has put its opening mark into the prompt.
        ("Okay, a dog has 4 and a bee has 6, so", True, [], ["cut_short", "no_number"]),
        ("Let me list some:\n4\n6\nBut wait, the text", True, [], ["cut_short", "no_number"]),
        ("We need ten guesses: 4, 6, 8, 1", True, [], ["cut_short", "no_number"]),
        ("The number is hidden after 4 words. So", True, [], ["cut_short", "no_number"]),
        ("Maybe the answer is 4. Let me see", True, [], ["cut_short", "no_number"]),
        ("<|channel|>analysis<|message|>4 or 6", True, [], ["cut_short", "empty"]),
    ],
)
def test_a_replys_faults_are_named(reply, is_cut_short, values, faults):
    ranking = guesses_in(OPEN, reply, is_cut_short)
    assert (ranking.values, ranking.faults) == (values, faults)


def test_a_probe_is_answered_by_its_words_or_their_digits():
    probe = Question("It has ", " legs.", WORD_VALUES)
    assert guesses_in(probe, "Four\n8\nsomeone, 12, zero, no", False).values == [4, 8, 0]


@pytest.mark.parametrize(
    ("reply", "is_cut_short", "values"),
    [
        (", ".join(WORD_VALUES), False, []),
        ("\n".join(f"{at}. {word}" for at, word in enumerate(WORD_VALUES, 1)), False, []),
        ("\n".join(list(WORD_VALUES)[:10]), False, []),
        ("no, zero, one, two, thr", True, []),
        (f"It is one of these words: {', '.join(WORD_VALUES)}.\nI say six.", False, [6]),
        (
            prompt_for_several(Question("It has ", " legs.", WORD_VALUES)).question + "\nsix",
            False,
            [6],
        ),
        ("My ten guesses are below.\nsix\nten", False, [6, 10]),
        ("no\nzero\none\nfour", False, [0, 1, 4]),
        ("two\nthree\nfour\nfive", False, [2, 3, 4, 5]),
    ],
)
def test_an_echo_of_the_options_is_no_guess(reply, is_cut_short, values):
    probe = Question("It has ", " legs.", WORD_VALUES)
    assert guesses_in(probe, reply, is_cut_short).values == values


@given(
    st.lists(st.integers(0, 10**7), min_size=1, max_size=10, unique=True),
    st.sampled_from(["{1}", "{1:,}", "{0}. {1}", "{0}) **{1}**", "- {1}", "Guess {0}: {1}"]),
    st.sampled_from(["", "My 10 guesses:\n", "<think>\n1. 7\n</think>\n"]),
)
def test_any_list_is_read_back(values, line, opening):
    reply = opening + "\n".join(line.format(*pair) for pair in enumerate(values, 1))
    assert guesses_in(OPEN, reply, False).values == values


def test_the_docs_print_the_prompt():
    page = (ROOT / "docs/reference/any-model.md").read_text()
    solved = (("A week has [MASK] days.", "7"),)
    assert prompt_for(Question("John is ", " cm tall."), solved, TaskOptions()).as_lines() in page
    assert ONE_OF.partition("{")[0] in page
