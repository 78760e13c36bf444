"""The pages in a real browser: on a phone, in print, sorted, filtered and copied."""

import base64
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
from helpers.chat_server import completion, sum_in
from helpers.support import ROOT, write_csv
from pypdf import PdfReader

from numbench.inference import audit, compare, evaluate
from numbench.io.runs import Run, write_run
from numbench.report.audit_page import mark_changes, write_audit_page
from numbench.report.examples import AnsweredSet, write_examples_page
from numbench.report.table import Table
from numbench.report.templates import Picture, render_html
from numbench.runs.cell import Cell, Role

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}
HOSTILE = '</script><img src=x onerror="document.title=1"><b>bold</b> &amp; '
PUBLISHED = sorted(x.relative_to(ROOT).as_posix() for x in ROOT.glob("profiles/*/report.html"))
TABLE = "#table-prediction_table3"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium):
    """Opens a file with no network. The test fails if it errs, or asks for any other file."""
    faults, contexts = [], []

    def opened(file, place="", **options):
        contexts.append(chromium.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda x: x.resource_type != "document" and faults.append(x.url))
        page.goto(Path(file).absolute().as_uri() + place)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def audit_page(tmp_path_factory):
    def by_size(texts):
        return ["spam" if len(text.split()[-2]) > 3 else "ham" for text in texts]

    texts = [f"{HOSTILE}Pay {7**at % 9973 + at} now" for at in range(60)]
    found = audit(by_size, texts, by_size(texts), full=True)
    write_audit_page(found, "by_size", "t.csv", page := tmp_path_factory.mktemp("audit") / "a.html")
    return page


def column(page, table, number):
    return page.locator(f"{table} tbody tr:visible > :nth-child({number})").all_text_contents()


def assert_fits(page, selector):
    cut_off = "all => all.filter(x => x.getBoundingClientRect().right > innerWidth + 1).length"
    assert page.eval_on_selector_all(selector, cut_off) == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("file", PUBLISHED)
def test_a_published_page_fits_a_phone_and_its_tables_fit_a4(visit, file):
    page = visit(ROOT / file, viewport=PHONE)
    page.eval_on_selector_all("details", "all => all.forEach(x => x.open = true)")
    assert_fits(page, ".scroll, p, li")
    least_scale = "all => Math.min(1, ...all.map(x => x.width / x.naturalWidth))"
    assert page.eval_on_selector_all("img", least_scale) > 0.6
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, less its margins.
    page.emulate_media(media="print")
    assert_fits(page, "table, img")


def test_each_published_page_has_a_title_of_its_own():
    titles = {(ROOT / file).read_text().partition("<title>")[2][:30] for file in PUBLISHED}
    assert len(titles) == len(PUBLISHED) > 5


def test_a_table_sorts_filters_and_is_copied_under_the_right_headings(visit):
    page = visit(ROOT / "profiles/base/report.html")
    before = column(page, TABLE, 3)
    for is_downwards in (False, True):
        page.click(f"{TABLE} th:nth-child(3) button")
        scores = [float(text.split()[0]) for text in column(page, TABLE, 3)]
        assert scores == sorted(scores, reverse=is_downwards) and len(scores) == len(before)
    page.click(f"{TABLE} th:nth-child(3) button")
    assert column(page, TABLE, 3) == before
    selected = "x => (getSelection().selectAllChildren(x), getSelection().toString())"
    heading, *rows = (
        line.split("\t")
        for line in page.eval_on_selector(f"{TABLE} table", selected).split("\n")
        if line
    )
    assert heading[:3] == ["corpus", "model", "hit@1"] and [row[2] for row in rows] == before
    assert all(row[0] and row[1] for row in rows)
    page.fill(f"{TABLE} input", "tweets loss_num")
    assert column(page, TABLE, 2) == ["Loss_NUM"]


def test_a_table_and_a_plot_can_be_taken_away(visit):
    page = visit(ROOT / "report.html")
    for name in ("prediction_table3.csv", "prediction_table3.tex", "hits_against_errors.pdf"):
        address = page.get_attribute(f'a[download="{name}"]', "href")
        file = ROOT / ("plots/pdf" if name.endswith("pdf") else "tables") / name
        assert base64.b64decode(address.partition(",")[2]) == file.read_bytes()
    with page.expect_download() as download:
        page.click(f"{TABLE} a[download]")
    assert download.value.suggested_filename == "prediction_table3.csv"


def test_on_a_phone_a_rows_names_stay_in_view_and_a_plot_opens_large(visit):
    page = visit(ROOT / "profiles/base/report.html", viewport=PHONE, color_scheme="dark")
    page.eval_on_selector(f"{TABLE} .scroll", "x => x.scrollLeft = x.scrollWidth")
    corpus, model, *_, last = (x.bounding_box() for x in page.locator(f"{TABLE} th").all())
    assert 0 <= corpus["x"] < corpus["x"] + corpus["width"] - 1 <= model["x"] < last["x"] < 390
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 27)"
    page.click("#plot-hits_against_errors img")
    assert page.eval_on_selector("dialog[open] img", "x => x.width >= x.naturalWidth")


def test_a_score_leads_to_its_mistakes_or_to_the_command_that_has_them(visit):
    page = visit(ROOT / "profiles/demo/report.html")
    page.click(f'{TABLE} a[data-cell="prediction/facts/mode"]')
    assert page.input_value("[name=model]") == "commonest numeral"
    texts, answers, guesses = (column(page, "#browser", number) for number in (1, 2, 3))
    assert all("[MASK]" in text for text in texts) and len({*guesses}) == 1
    assert guesses[0] not in answers
    page = visit(ROOT / "profiles/base/report.html")
    page.click(f'{TABLE} a[data-cell="prediction/ft/ln"]')
    assert "numbench examples" in page.inner_text("#elsewhere") and page.is_hidden("#browser")
    assert page.get_attribute("#elsewhere a", "href").endswith("#cell=prediction%2Fft%2Fln")


def test_20000_examples_stay_quick_and_stay_text(visit, here):
    ids = list(map(str, range(20_000)))
    records = pd.DataFrame({"id": ids, "gold": range(20_000), "pred_1": 7.0})
    write_run(
        (cell := Cell("prediction", "c", "m", Role.OUTSIDE, here)).files[0],
        Run("c", "numerals", records),
    )
    texts = {key: [f"{HOSTILE}row{key}; [MASK] {'word ' * 40}"] for key in ids}
    answered = AnsweredSet("c", HOSTILE, {HOSTILE: cell}, "", dict)
    write_examples_page(HOSTILE, [(answered, texts)])
    started = time.monotonic()
    page = visit("data/samples/examples.html", "#cell=prediction/c/m")
    assert page.inner_text("[role=status]").startswith("1 to 50 of 19,999")
    for _ in range(2):
        page.click("#browser th:nth-child(4) button")
    assert column(page, "#browser", 4)[:2] == ["19992", "19991"]
    page.click("[name=later]")
    assert column(page, "#browser", 2)[0] == "19949"
    page.fill("[name=words]", "ROW123;")
    assert column(page, "#browser", 1) == texts["123"] and time.monotonic() - started < 10
    assert page.locator("img, b").count() == 0 and "</script>" in page.title()


def test_the_examples_command_gives_each_kind_of_answer(finished, numbench, visit):
    Path("data/samples/examples.html").unlink()
    Path(".dvc").mkdir()
    Path("dvc.yaml").write_text("stages: {}")
    Path(".dvc/config").write_text("[core]\nno_scm = true\n")
    assert numbench("examples").out == "Open data/samples/examples.html\n"
    page = visit("data/samples/examples.html")
    for title, model, answers in (
        ("animals, hidden numerals", "cross-entropy", {"2", "4", "8", "10", "750"}),
        ("animals, masked", "trained on masked, tested on masked", {"few", "many"}),
        ("who, masked", "trained on masked, tested on masked", {"bird", "dog", "spider", "crab"}),
    ):
        page.select_option("[name=set]", title)
        page.select_option("[name=model]", model)
        assert column(page, "#browser", 2) == column(page, "#browser", 3)
        assert answers <= set(column(page, "#browser", 3))


def test_an_audit_marks_its_numbers_and_prints_its_closed_groups(visit, audit_page, tmp_path):
    page = visit(audit_page, viewport=PHONE)
    assert_fits(page, ".scroll, p, .pairs td")
    headings = page.locator("summary").all_text_contents()
    assert "(size)" in headings[0] and "does not decide" in headings[-1]
    assert all(map(str.isdigit, page.locator("details[open] mark").all_text_contents()))
    assert page.locator("details[open] mark").count() > 50 and page.locator("td img").count() == 0
    page.pdf(path=tmp_path / "audit.pdf", format="A4")
    printed = "".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "audit.pdf").pages)
    assert printed.count("The percentage is of") == len(headings) > 3


def test_a_name_in_a_table_stays_text_and_whole(visit, here):
    table = Table("names", "Names", "", ["model"], [[HOSTILE], ["svamp/larger"]])
    empty = dict.fromkeys(("model", "corpus", "verdict", "sentences", "groups"), "")
    plot = Picture("none", "", "", "data:,", "data:,", 1)
    Path("names.html").write_text(render_html("audit.html", tables=[table], plot=plot, **empty))
    assert visit("names.html").locator("td").all_text_contents() == [HOSTILE, "svamp/larger"]


def test_only_what_a_rewrite_changed_is_marked():
    before, after = mark_changes("Pay 1,250 by May 3rd", "Pay 91,250 by May 3rd")
    assert before == [("Pay ", False), ("1,250", True), (" by May 3rd", False)]
    assert after[1] == ("91,250", True)
    long = "word 1 " * 100_000
    assert "".join(text for text, _ in mark_changes(long, long.replace("1", "2"))[0]) == long


def test_the_pages_of_one_run_and_of_two_fit_a_phone_and_quote_as_text(visit, served, here):
    rows = [
        (HOSTILE + "word " * 50 * (x // 10), f"{HOSTILE}What is {x} + 0?", x) for x in range(30)
    ]
    write_csv("d.csv", [("context", "question", "answer"), *rows])
    served.reply = lambda x: completion(
        f"{HOSTILE}{'long' * 50} The answer is {min(sum_in(x), int(x['model']))}."
    )
    a, b = (evaluate(x, "d.csv", url=served.url, report=f"{x}.html") for x in ("19", "9"))
    compare(a, b, report="both.html")
    for file, lead, by_length, mistakes in [
        ("9.html", "30 questions of d.csv: 33.3%", ["100.0", "0.0", "0.0"], 20),
        ("both.html", "33.3 against 66.7", ["100.0", "100.0", "0.0"], 10),
    ]:
        page = visit(file, viewport=PHONE)
        assert lead in page.inner_text(".lead")
        assert column(page, "#table-by_length", 4) == by_length
        replies = column(page, "details[open] > .replies", 3)
        assert len(replies) == mistakes and all(x.startswith(HOSTILE) for x in replies)
        assert page.locator("b, img").count() == 0
        assert_fits(page, ".replies td")
    page = visit("9.html", viewport=PHONE)
    page.fill("details[open] input", "is 27 +")
    assert column(page, ".replies", 2) == ["27"]
