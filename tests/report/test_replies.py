"""What the tables say of replies that a score alone would hide."""

from numbench.report.words import fault_notes


def test_a_table_names_the_tasks_on_which_most_replies_have_a_fault():
    sound = {"n": 50, "exact": 10, "echoed": 50, "unanswered": 0}
    silent = sound | {"unanswered": 51}
    metrics = {
        "sound": {"svamp": sound, "gsm8k": sound},
        "shy": {"svamp": sound, "gsm8k": silent},
        "mute": {"svamp": silent, "gsm8k": silent},
    }
    assert list(fault_notes(metrics, "task")) == [
        "shy: most replies are unanswered in gsm8k.",
        "mute: most replies are unanswered in every task.",
    ]
