"""Downloads come from a server on loopback, and the files are our own in each source's layout."""

import gzip
import hashlib
import io
import json
import socket
import ssl
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers.support import ROOT, animal_rows, call, load, run_stage, write_csv

from numbench.config.corpora import read_sources
from numbench.corpora.generated import best_hit_at_1
from numbench.corpora.readers import READERS
from numbench.corpora.rows import Row
from numbench.corpora.statistics import describe_texts
from numbench.io.errors import UserError

TITLES = [f"The {count} best hats of 1,{count:03d}" for count in range(60)]
LINES = "\n".join(TITLES).encode()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setattr("numbench.corpora.download._TIMEOUTS", (3, 1))


@pytest.fixture
def server(here):
    """Gives each request the next of its `answers`: bytes, a status, cut-short bytes or a pause."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if isinstance(answer, int):
                return self.send_error(answer)
            if isinstance(answer, float):
                return time.sleep(answer)
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            return self.wfile.write(answer[:10] if isinstance(answer, bytearray) else answer)

        def log_message(self, *_):
            pass

    answers = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/file", answers
        running.shutdown()


def fetch(url, content, /, reader="lines", name="t.txt", git_hash=False, **corpus):
    blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
    check = (
        {"git_blob_sha1": blob} if git_hash else {"sha256": [hashlib.sha256(content).hexdigest()]}
    )
    files = [{"name": name, "url": url, **check}]
    source = {"reader": reader, "credit": "us", "licence": "MIT", "files": files}
    Path("corpora.yaml").write_text(json.dumps({"own": source}))
    Path("params.yaml").write_text(json.dumps({"corpora": {"own": {"sources": ["own"], **corpus}}}))
    run_stage("download", "corpus", "own", "corpora.yaml")
    run_stage("prepare", "corpus", "own")
    return pd.read_parquet("data/prepared/own/rows.parquet")


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(f"folder/{name}.json", json.dumps(content))
    return stream.getvalue()


def test_a_download_is_tried_again(server):
    url, answers = server
    answers += [503, bytearray(LINES), LINES]
    assert list(fetch(url, LINES)["text"]) == TITLES


def test_a_server_that_goes_silent_is_tried_again(server):
    url, answers = server
    answers += [2.0, LINES]
    assert list(fetch(url, LINES)["text"]) == TITLES


@pytest.fixture
def unverifiable(here):
    """The URL of a server that has the right file, under a certificate that nobody vouches for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    Path("file").write_bytes(LINES)
    call(*"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout key -out cert".split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.socket = context.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{running.server_port}/file"
        running.shutdown()


def test_urls_are_tried_in_turn_under_one_checksum(server, unverifiable, capsys):
    url, answers = server
    answers += [b"another version"] * 3 + [LINES]
    assert list(fetch([unverifiable, f"{url}/1", f"{url}/2"], LINES)["text"]) == TITLES
    assert capsys.readouterr().err.count("Trying the next address") == 2


@pytest.mark.slow
def test_the_last_error_names_each_url_and_its_cause(server, unverifiable, here):
    url, answers = server
    answers += [404, 404, 404, 2.0]
    with pytest.raises(UserError) as raised:
        fetch([unverifiable, f"{url}/1", f"{url}/2"], LINES)
    _, tls, missing, silent, mend = str(raised.value).splitlines()
    assert tls.startswith(f"  {unverifiable}: its TLS certificate cannot be verified (self")
    assert missing == f"  {url}/1: the server answered 404 Not Found"
    assert silent == f"  {url}/2: the server went silent"
    assert f"put it at {here}/data/downloads/own/t.txt" in mend


@pytest.mark.parametrize(
    ("answer", "cause"), [(b"<html>Sign in</html>", "checksum"), (bytearray(LINES), "cut short")]
)
def test_a_bad_download_leaves_no_file(server, answer, cause):
    url, answers = server
    answers.append(answer)
    with pytest.raises(UserError, match=f"{url}: .*{cause}"):
        fetch(url, LINES)
    assert not [path for path in Path("data").rglob("*") if path.is_file()]


def test_with_no_network_the_message_comes_soon_and_says_what_to_do(here):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url, started = f"http://127.0.0.1:{closed.getsockname()[1]}/t", time.monotonic()
        with pytest.raises(UserError, match=f"{url}: Connection refused\n.*own/t.txt.*make demo"):
            fetch(url, LINES)
    assert time.monotonic() - started < 30


def test_the_mirror_comes_first_and_is_held_to_the_checksum(server, monkeypatch):
    url, answers = server
    answers.append(404)
    monkeypatch.setenv("NUMBENCH_MIRROR", "mirror")
    Path("mirror/own").mkdir(parents=True)
    Path("mirror/own/t.txt").write_bytes(LINES)
    assert len(fetch(url, LINES)) == 60
    with pytest.raises(UserError, match="wrong checksum"):
        fetch(url, LINES + b"!")


def test_numeracy_600k(server):
    url, answers = server
    answers.append(
        zipped(titles=[{"id": 1, "title": title, "number": 1} for title in [*TITLES, None]])
    )
    rows = fetch(url, answers[0], "numeracy600k", "t.zip", git_hash=True)
    assert list(rows["text"]) == TITLES
    assert load("data/prepared/own/about.json")["dropped"] == {"no text": 1}


def test_the_large_scigen_keeps_a_paper_in_one_split(server):
    url, answers = server
    records = {
        str(at): {
            "paper": "p",
            "paper_id": f"19.{at // 2}v{at % 2}",
            "text": f"{title} [CONTINUE] End",
        }
        for at, title in enumerate(TITLES)
    }
    answers.append(zipped(train=records))
    rows = fetch(url, answers[0], "scigen", "t.zip", git_hash=True)
    assert rows["text"][0] == f"{TITLES[0]} End"
    assert list(rows["split"][::2]) == list(rows["split"][1::2])


def test_the_whole_drop(server):
    url, answers = server
    pairs = [
        {
            "question": "What?",
            "answer": {"number": "", "spans": ["hats"]},
            "validated_answers": [{"number": "3"}],
        },
        {"question": "How many?", "answer": {"number": "2", "spans": []}},
    ]
    sections = [
        {title: {"passage": title, "qa_pairs": pairs} for title in TITLES[at::2]} for at in (0, 1)
    ]
    answers.append(zipped(train=sections[0], dev=sections[1]))
    rows = fetch(url, answers[0], "drop", "t.zip", content="questions")
    assert len(rows) == 60 and list(map(list, rows["answers"][0])) == [["hats"], ["3"]]
    assert load("data/prepared/own/about.json")["dropped"] == {"the answer is not one span": 60}


def test_an_archive_writes_nothing_outside_its_folder(server, here):
    url, answers = server
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for at, (text, label) in enumerate(animal_rows(40)):
            member = tarfile.TarInfo(f"../../../{'ham' if label == 'few' else 'spam'}/{at}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    answers.append(gzip.compress(stream.getvalue()))
    assert len(fetch(url, answers[0], "enron", "t.tar.gz", content="labels")) == 40
    assert not list(here.rglob("ham")) and not any((x / "ham").exists() for x in here.parents[:3])


def test_texts_that_differ_only_in_numbers_share_a_split(here):
    calls = [(f"Call 0800 {count}", "many") for count in range(111, 131)]
    write_csv("t.csv", [("text", "label"), *calls, *animal_rows(200)])
    Path("params.yaml").write_text("files: {t: {path: t.csv}}")
    run_stage("prepare", "file", "t")
    rows = pd.read_parquet("data/prepared/t/rows.parquet")
    assert (
        rows["split"][:20].nunique() == 1 and rows["split"].nunique() == 3 and rows["id"].is_unique
    )


def test_a_hub_data_set_is_read_by_its_columns(here):
    """`datasets` reads a folder as it reads a repository."""
    Path("reviews").mkdir()
    write_csv("reviews/train.csv", [("body", "kind"), *animal_rows(50)])
    hub = {"id": "reviews", "revision": "main", "text": "body", "label": "kind"}
    Path("params.yaml").write_text(json.dumps({"corpora": {"own": {"hub": hub}}}))
    run_stage("download", "corpus", "own", str(ROOT / "corpora.yaml"))
    run_stage("prepare", "corpus", "own")
    rows = pd.read_parquet("data/prepared/own/rows.parquet")
    assert list(zip(rows["text"], rows["label"], strict=True)) == animal_rows(50)


def test_a_hub_data_set_keeps_its_splits_under_their_other_names(here, monkeypatch, capsys):
    import datasets

    names = {"train": "train", "val": "validation", "testing": "test", "extra": "train"}
    splits = {name: datasets.Dataset.from_dict({"body": [f"{name} 1"]}) for name in names}
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: splits)
    corpus = {"hub": {"id": "any", "revision": "main", "text": "body"}, "split": "given"}
    Path("params.yaml").write_text(json.dumps({"corpora": {"own": corpus}}))
    run_stage("download", "corpus", "own", str(ROOT / "corpora.yaml"))
    assert "'extra' counts as training data" in capsys.readouterr().err
    run_stage("prepare", "corpus", "own")
    assert list(pd.read_parquet("data/prepared/own/rows.parquet")["split"]) == [*names.values()]


def test_table_2s_statistics():
    found = describe_texts(["1,000 and 1000.0 and 2.5", "0 or 2.5", "none"])
    expected = {"passages": 3, "with_a_numeral": 2, "numerals": 5, "integers_pct": 60, "variety": 3}
    expected |= {"one_time_pct": 20, "duplication": 2, "mean": 401, "median": 2.5}
    assert found.items() >= expected.items() and found["distribution"] == [1, 2, 0, 0, 2, 0, 0]


def test_the_demos_controls_came_out_as_designed():
    if not (ROOT / "demo" / "report.html").exists():
        pytest.skip("make demo has not been run")

    def score(cell, key):
        return load(ROOT / "demo" / f"metrics/{cell}.json")[key]

    assert score("prediction/facts/cel", "hit@1") == pytest.approx(best_hit_at_1(), abs=4)
    for corpus, key in (("larger", "accuracy"), ("winner", "em")):
        assert score(f"masking/{corpus}/num_on_num", key) > 85
        assert score(f"masking/{corpus}/mask_on_mask", key) == pytest.approx(50, abs=5)
    assert score("masking/topic/mask_on_mask", "accuracy") == 100
    leans = {
        each["setting"]["corpus"]: each["verdict"]
        for each in load(ROOT / "demo" / "tables/claims.json")
        if each["reference"] == "mask_on_mask"
    }
    assert leans == {"larger": "supported", "winner": "supported", "topic": "inconclusive"}
    audited = {
        each["setting"]["corpus"]: each["audit"]
        for each in load(ROOT / "demo" / "tables/claims.json")
        if "audit" in each
    }
    assert audited == {"larger": "leans", "topic": "does_not_lean"}


def test_each_first_url_in_the_catalogue_is_that_of_a_reference_source(reference):
    known = (reference / "corpora/sources.json").read_text()
    sources = read_sources(ROOT / "corpora.yaml").values()
    urls = [file.urls[0] for source in sources for file in source.files]
    assert urls and [url for url in urls if f'"{url}"' not in known] == []


@pytest.mark.slow
def test_the_counts_of_the_real_corpora(reference, here, monkeypatch):
    expected, sources = (
        load(reference / "expected/corpus_counts.json"),
        read_sources(ROOT / "corpora.yaml"),
    )

    def read(name, content="passages", files=slice(None)):
        reader = READERS[sources[name].reader][content]
        paths = [reference / "corpora" / name / file.name for file in sources[name].files[files]]
        return [row for path in paths for row in reader(path)]

    def counts(rows):
        found = describe_texts(row.text for row in rows if isinstance(row, Row))
        return {key: found[key] for key in ("passages", "with_a_numeral", "numerals")}

    for name in ("scigen", "numericnlg", "clickbait", "examiner", "drop_sample"):
        assert counts(read(name)).items() <= expected[name].items()
    questions = read("drop_sample", "questions")
    assert len(questions) == expected["drop_sample"]["questions"]
    assert sum(isinstance(row, Row) for row in questions) == expected["drop_sample"]["single_span"]
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))
    labelled = {"content": "labels", "split": "ordered"}
    corpora = {name: {"sources": [name], **labelled} for name in ("sms", "enron")}
    for name, entities in (("finnum_escaped", "escaped"), ("finnum_unescaped", "decoded")):
        corpora[name] = {"sources": ["finnum"], "split": "given", "entities": entities}
    Path("params.yaml").write_text(json.dumps({"corpora": corpora}))
    for name in corpora:
        run_stage("download", "corpus", name, str(ROOT / "corpora.yaml"))
        run_stage("prepare", "corpus", name)
        rows = pd.read_parquet(f"data/prepared/{name}/rows.parquet")
        spam, test = rows["label"] == "spam", rows["split"] == "test"
        found = [len(rows), spam.sum(), test.sum(), (spam & test).sum()]
        if name.startswith("finnum"):
            splits = ("train", "validation", "test")
            found = [counts(map(Row, rows["text"][rows["split"] == split])) for split in splits]
        assert found == list(expected[name].values())
