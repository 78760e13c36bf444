"""The files, models and server that interfaces.py gives to each command. None needs a network."""

import csv
import json
import os
import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

_NAMES = "Ada Bruno Chen Dara Emeka Farah Gus Hana Ivo Jun Kira Luis Mina Noor Omar Pia".split()
_THINGS = "apples bolts cards coins crates eggs lamps maps pens seats shirts stamps tiles".split()
_WORDS = "the a firm city road sold won built near after about rose fell two ten in of by".split()
_QUESTIONS = (
    "What is {a} + {b}?",
    "{name} has {a} {things} and buys {b} more. How many {things} does {name} have now?",
    "A shop sold {a:,} {things} in {year} and {b:,} the year after. How many did it sell in all?",
    "{name} pays ${a:,} for {things} and ${b:,} for their delivery. What is the total cost?",
)
_REPLIES = (
    "{said}",
    "The answer is {said:,}.",
    "{a} + {b} = {said}\n#### {said}",
    "Adding {a:,} and {b:,} gives {said:,}.",
    "We add the two amounts: ${a} + {b} = {said}$. So the result is $\\boxed{{{said}}}$.",
    "First there are {a:,}. Then {b:,} more are added.\n\nTherefore, the total is **{said:,}**.",
    '{{"reasoning": "{a} plus {b}", "answer": {said}}}',
    "<think>{a} and {b}, so I carry the one.</think>\nAnswer: {said}",
)
# A user's own models, which take no time. So a command's time is all its own.
OWN_MODELS = """\
import re
from numbench.backends import Ranking

def numbers(text):
    return [float(digits) for digits in re.findall("[0-9]+", text)]

def classify(texts):
    return ["high" if max(numbers(text), default=0) > 99 else "low" for text in texts]

class Adder:
    def generate(self, prompts):
        for prompt in prompts:
            yield f"The answer is {sum(numbers(prompt.question.replace(',', ''))):.0f}."

class Nearest:
    def rank(self, questions):
        for question in questions:
            yield Ranking(numbers(question.before)[::-1])
"""

Row = dict[str, str]


def write_replies(folder: Path, size: int, seed: int) -> str:
    """Write a.jsonl and b.jsonl, two models' replies to the same questions, and describe them.

    A real reply is used once at most in a file, so that no cache can gain from repeats. Their
    share is the same at each size, until they run out.
    """
    draw = random.Random(seed)
    real = draw.sample(_real_replies(), min(size // 6, len(_real_replies())))
    pairs = [(row, _another_reply_to(row)) for row in real]
    while len(pairs) < size:
        facts = _facts(draw)
        asked = {"question": draw.choice(_QUESTIONS).format(**facts)}
        asked["answer"] = str(facts["sum"])
        pairs.append((asked | _reply(facts, draw), asked | _reply(facts, draw)))
    draw.shuffle(pairs)
    for name, rows in zip("ab", zip(*pairs, strict=True), strict=True):
        _write_lines(folder / f"{name}.jsonl", ({"id": f"r{x}"} | y for x, y in enumerate(rows)))
    return f"{size:,} replies: {len(real):,} real and {size - len(real):,} generated"


def write_questions(folder: Path, size: int, seed: int) -> str:
    """Write questions.jsonl, and describe it."""
    draw = random.Random(seed)
    rows = (
        {"question": draw.choice(_QUESTIONS).format(**facts), "answer": str(facts["sum"])}
        for facts in (_facts(draw) for _ in range(size))
    )
    _write_lines(folder / "questions.jsonl", rows)
    return f"{size:,} generated questions"


def write_texts(folder: Path, size: int, seed: int) -> str:
    """Write the same texts with labels as texts.csv, and as paragraphs of document.txt."""
    draw = random.Random(seed)
    rows = []
    for _ in range(size):
        words = draw.choices(_WORDS + _THINGS + _NAMES, k=draw.randint(8, 30))
        numbers = [round(draw.lognormvariate(4, 2)) for _ in range(draw.randint(1, 3))]
        for number in numbers:
            written = draw.choice(["{}", "{:,}", "${}", "{}%", "{}.5"]).format(number)
            words.insert(draw.randrange(len(words)), written)
        rows.append((" ".join(words) + ".", "high" if max(numbers) > 99 else "low"))
    with (folder / "texts.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *rows])
    (folder / "document.txt").write_text("\n\n".join(text for text, _ in rows))
    return f"{size:,} generated texts"


def write_sentence(folder: Path, size: int, seed: int) -> str:
    """Write sentence.txt, which has a mask in the middle, and describe it."""
    words = random.Random(seed).choices(_WORDS + _THINGS, k=size)
    words[size // 2] = "[MASK]"
    (folder / "sentence.txt").write_text(" ".join(words))
    return f"{size:,} generated words"


def write_limit(folder: Path, size: int, seed: int) -> str:
    """Write limit.txt, which says how many questions of a built-in task to take."""
    (folder / "limit.txt").write_text(str(size))
    return f"{size:,} questions of each task"


def write_models(folder: Path) -> None:
    """Write `encoder` and `causal`, two models of two layers with random weights."""
    import torch
    import transformers
    from stand_ins import make_encoder
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 256, "num_hidden_layers": 2}
    sizes["num_attention_heads"] = 2
    make_encoder("bert", folder, vocab_size=3000, **sizes)
    (folder / "bert-source").rename(folder / "encoder")
    tokens = ["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>")
    tokenizer.save_pretrained(folder / "causal")
    sizes |= {"vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 0}
    sizes["max_position_embeddings"] = 16_384  # A token is a byte, and a table is long.
    config = transformers.AutoConfig.for_model("llama", **sizes)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder / "causal")


@contextmanager
def serving() -> Iterator[str]:
    """Serve OpenAI's chat API on loopback, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _GuessingModel) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


class _GuessingModel(BaseHTTPRequestHandler):
    """Replies at once, and always in the same words to the same question."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        draw = random.Random(request["messages"][-1]["content"])
        message = {"role": "assistant", "content": _reply(_facts(draw), draw)["reply"]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = json.dumps({"model": "guessing", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Log nothing."""


def _facts(draw: random.Random) -> dict[str, Any]:
    """Draw what fills the fields of a question and of its replies."""
    a, b = (draw.randrange(2, 10 ** draw.randint(3, 6)) for _ in range(2))
    story = {"name": draw.choice(_NAMES), "things": draw.choice(_THINGS)}
    return story | {"a": a, "b": b, "sum": a + b, "year": draw.randint(1990, 2025)}


def _reply(facts: dict[str, Any], draw: random.Random) -> Row:
    """Draw a reply, which is wrong one time in four."""
    said = facts["sum"] + (draw.randint(1, 99) if draw.random() < 0.25 else 0)
    return {"reply": draw.choice(_REPLIES).format(said=said, **facts)}


@cache
def _real_replies() -> list[Row]:
    """Read the replies under NUMBENCH_REFERENCE. There are none if that is not set."""
    if not (reference := os.environ.get("NUMBENCH_REFERENCE")):
        return []
    files = sorted(Path(reference, "replies").glob("*.jsonl"))
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return [{key: row[key] for key in ("question", "answer", "reply")} for row in rows]


@cache
def _real_replies_by_question() -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in _real_replies():
        found.setdefault(row["question"], []).append(row)
    return found


def _another_reply_to(row: Row) -> Row:
    """Return a row with the next model's reply to its question, or its own if there is no other."""
    rows = _real_replies_by_question()[row["question"]]
    return row | {"reply": rows[rows.index(row) - 1]["reply"]}


def _write_lines(file: Path, rows: Iterable[Row]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
