"""One reader for each published format. Archives are read in place, and never unpacked."""

import gzip
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import ijson

from numbench.corpora.rows import Dropped, Row
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError

Rows = Iterator[Row | Dropped]


def read_sms(path: Path) -> Rows:
    """Read the SMS Spam Collection: a label and a message on each line, with no quoting."""
    with zipfile.ZipFile(path) as archive:
        lines = archive.read("SMSSpamCollection").decode("utf-8").rstrip("\r\n").split("\n")
    for line in lines:
        label, _, text = line.rstrip("\r").partition("\t")
        yield Row(text, label)


def read_enron(path: Path) -> Rows:
    """Read Enron's mails, ham before spam and by file name, as the paper's split needs."""
    mails = []
    with tarfile.open(path) as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if member.isfile() and name.parent.name in ("ham", "spam"):
                stream = archive.extractfile(member)
                assert stream is not None
                mails.append((name.parent.name, name.name, stream.read().decode("latin-1")))
    for label, _, text in sorted(mails):
        yield Row(text.replace("\0", " "), label)


def read_finnum(path: Path) -> Rows:
    """Read FinNum's tweets. The file's name tells their split."""
    split = split_named(path.name.split("_")[1])
    for record in json.loads(path.read_bytes()):
        yield (
            Row(record["tweet"], split=split) if "tweet" in record else Dropped("the tweet is gone")
        )


def read_drop_passages(path: Path) -> Rows:
    """Read DROP's passages, without their questions."""
    for stream in _json_members(path):
        for section in json.load(stream).values():
            yield Row(section["passage"], group=section["passage"])


def read_drop_questions(path: Path) -> Rows:
    """Read DROP's questions whose answer is one span."""
    for stream in _json_members(path):
        yield from drop_questions(json.load(stream).values())


def read_scigen(path: Path) -> Rows:
    """Read SciGen's descriptions of tables, grouped by paper whatever its version."""
    for stream in _json_members(path):
        for _, record in ijson.kvitems(stream, ""):
            text = re.sub(r" ?\[CONTINUE\] ?", " ", record["text"]).strip()
            paper = re.sub(r"v\d+$", "", str(record.get("paper_id") or record["paper"]))
            yield Row(text, group=paper)


def read_numericnlg(path: Path) -> Rows:
    """Read numericNLG's descriptions of tables, grouped by paper."""
    for record in json.loads(path.read_bytes()):
        yield Row(record["description"], group=record["table_id_paper"].partition("table")[0])


def read_lines(path: Path) -> Rows:
    """Read a passage from each line that is not blank."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return (Row(line.strip()) for line in content.decode("utf-8").split("\n") if line.strip())


def read_numeracy600k(path: Path) -> Rows:
    """Stream Numeracy-600K's titles. Its `number` field is reported to be cut short at commas."""
    for stream in _json_members(path):
        for record in ijson.items(stream, "item"):
            yield Row(str(record["title"] or ""))


def _json_members(path: Path) -> Iterator[IO[bytes]]:
    """Open a JSON file, or each JSON file of a zip in turn."""
    if path.suffix != ".zip":
        with path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".json")]
        names = sorted(name for name in names if not PurePosixPath(name).name.startswith("._"))
        if not names:
            raise UserError(f"{path} holds no JSON file. Check its entry in corpora.yaml.")
        for name in names:
            with archive.open(name) as member:
                yield member


# By reader, then by the content that it can give.
READERS: dict[str, dict[str, Callable[[Path], Rows]]] = {
    "sms": {"labels": read_sms, "passages": read_sms},
    "enron": {"labels": read_enron, "passages": read_enron},
    "finnum": {"passages": read_finnum},
    "drop": {"passages": read_drop_passages, "questions": read_drop_questions},
    "scigen": {"passages": read_scigen},
    "numericnlg": {"passages": read_numericnlg},
    "lines": {"passages": read_lines},
    "numeracy600k": {"passages": read_numeracy600k},
}


def drop_questions(sections: Iterable[dict[str, Any]]) -> Iterator[Row | Dropped]:
    """Yield a row for each question in DROP's schema whose answer is one span."""
    for section in sections:
        for pair in section["qa_pairs"]:
            answer = pair["answer"]
            if len(answer.get("spans") or []) != 1 or not answer["spans"][0].strip():
                yield Dropped("the answer is not one span", section["passage"])
                continue
            validated = map(_drop_answer, pair.get("validated_answers") or [])
            answers = [answer["spans"], *(spans for spans in validated if spans[0].strip())]
            yield Row(section["passage"], question=pair["question"], answers=answers)


def _drop_answer(answer: dict[str, Any]) -> list[str]:
    if answer.get("number"):
        return [str(answer["number"])]
    date = answer.get("date") or {}
    return answer.get("spans") or [
        " ".join(date.get(part, "") for part in ("day", "month", "year"))
    ]
