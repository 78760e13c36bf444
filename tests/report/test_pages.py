"""The pages in a real browser: on a phone, in print, sorted, filtered and copied."""

import base64
import re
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
from numbench.report.audit_page import write_audit_page
from numbench.report.examples import AnsweredSet, by_length, write_examples_page
from numbench.report.table import Table
from numbench.report.templates import Picture, render_html
from numbench.runs.cell import Cell, Role

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}
HOSTILE = '</script><img src=x onerror="document.title=1"><b>bold</b> &amp; '
PUBLISHED = sorted(x.relative_to(ROOT).as_posix() for x in ROOT.glob("profiles/*/report.html"))
TABLE = "#table-prediction_table3"
# The tables that a finding leads to, and the papers' own.
SCORES = ", ".join(
    f"[id^=table-{name}] *"
    for name in ("verdicts", "prediction_table3", "leaderboard", "skills", "variants", "agreement")
)
ADDS_SHORT_NUMBERS = r"""
import re
from decimal import Decimal


class Short:
    def generate(self, prompts):
        for prompt in prompts:
            numbers = re.findall(r"-?\d[\d./]*", prompt.question.partition("?")[0])
            is_easy = all("/" not in x and len(re.findall(r"\d", x)) <= 5 for x in numbers)
            yield str(sum(map(Decimal, numbers))) if is_easy else "No idea."
"""
BROKEN_NUMBERS = """() => {
  const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.parentElement.closest("td, th")) continue;
    for (const number of text.data.matchAll(/(?<![\\d.,])\\d[\\d.,]{0,24}\\d(?![\\d.,])/g)) {
      const range = new Range();
      range.setStart(text, number.index);
      range.setEnd(text, number.index + number[0].length);
      if (new Set([...range.getClientRects()].map((x) => x.top)).size > 1) broken.push(number[0]);
    }
  }
  return broken;
}"""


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
    assert_fits(page, "tbody tr:first-child td:nth-child(1 of .figure):is(" + SCORES + ") span")
    assert page.evaluate(BROKEN_NUMBERS) == []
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
    names, *_, last = (x.bounding_box() for x in page.locator(f"{TABLE} th:visible").all())
    assert 0 <= names["x"] < last["x"] < 390 and names["width"] < 390 * 0.35
    corpus = "x => getComputedStyle(x, '::before').content"
    assert "Wikipedia" in page.eval_on_selector(f"{TABLE} td[data-group]", corpus)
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
    assert "numbench examples" in page.inner_text("#elsewhere")
    assert "no example of Loss_NUM" in page.inner_text("#unquoted")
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
    assert printed.count("text before") >= len(headings) > 3


def test_a_name_in_a_table_stays_text_and_whole(visit, here):
    table = Table("names", "Names", "", ["model"], [[HOSTILE], ["svamp/larger"]])
    empty = dict.fromkeys(("model", "corpus", "verdict", "sentences", "groups"), "")
    plot = Picture("none", "", "", "data:,", "data:,", 1)
    Path("names.html").write_text(render_html("audit.html", tables=[table], plot=plot, **empty))
    assert visit("names.html").locator("td").all_text_contents() == [HOSTILE, "svamp/larger"]


def test_an_audit_has_one_figure_with_its_count_and_marks_the_rewrites_own_edits(visit, here):
    def by_year(texts):
        return ["new" if "2007" in text else "old" for text in texts]

    years = [2006 if at < 20 else 1990 for at in range(80)]
    texts = [f"In {year} , in the town {'x' * at} , it rained" for at, year in enumerate(years)]
    write_audit_page(audit(by_year, texts, full=True), "by_year", "t.csv", Path("a.html"))
    page = visit("a.html")
    assert "25.0 points" in page.inner_text(".lead") and "25.0 points" in page.inner_text("summary")
    assert "for 20 of 80 texts, and for 0 in" in page.inner_text("details[open] .caption")
    assert "12.5" not in page.inner_text("body")
    before, after = (page.locator(f"details[open] td:nth-child({x}) mark") for x in (1, 2))
    assert (
        before.all_text_contents() == ["2006"] * 20 and after.all_text_contents() == ["2007"] * 20
    )


def test_a_table_has_its_headings_on_every_sheet(visit, here):
    table = Table("long", "Long", "", ["quartz", "zebra"], [["a", "b"]] * 200)
    empty = dict.fromkeys(("model", "corpus", "verdict", "sentences", "groups"), "")
    plot = Picture("none", "", "", "data:,", "data:,", 1)
    Path("long.html").write_text(render_html("audit.html", tables=[table], plot=plot, **empty))
    visit("long.html").pdf(path="long.pdf", format="A4")
    sheets = [sheet.extract_text() for sheet in PdfReader("long.pdf").pages]
    with_rows = [text for text in sheets if "a b" in text]
    assert len(with_rows) > 2 and all("zebra" in text for text in with_rows)


@pytest.fixture
def written_examples(here):
    """Two models' replies to sums, one of which is longer than in training."""
    gold = ["99999999999999.25", "8", "17", "123"]
    reads = {"a": ["12345678901234", "8", "17", "0"], "b": [gold[0], "8", "71", "0"]}
    cells = {name: Cell("s", "c", name, Role.OUTSIDE, here) for name in reads}
    for name, read in reads.items():
        records = pd.DataFrame({"id": [*"wxyz"], "gold": gold, "read": read})
        records = records.assign(correct=records["read"] == gold, stretch=[1, 1, 1, 2])
        write_run(cells[name].files[0], Run("c", "written", records))
    texts = {"w": ["padded sum"], "x": ["add 7 and 1"], "y": ["add 10 and 7"], "z": ["long"]}
    answered = AnsweredSet(
        "c", "sums", cells, "", dict, lambda x: [reads[x.stem][0], "eight", *reads[x.stem][2:]]
    )
    write_examples_page("sums", [(each, texts) for each in by_length(answered)])
    return "data/samples/examples.html"


def test_the_examples_have_the_reply_and_an_exact_distance(visit, written_examples):
    page = visit(written_examples, viewport=PHONE)
    assert column(page, "#browser", 3)[:2] == ["12345678901234", "eight read as 8"]
    assert page.locator("#browser td:nth-child(4)").first.text_content() == "87654321098765.25"
    assert page.evaluate(BROKEN_NUMBERS) == []


def test_a_score_leads_to_the_mistakes_of_the_trained_lengths_alone(visit, written_examples):
    page = visit(written_examples, "#cell=s/c/b")
    assert column(page, "#browser", 3) == ["71"]
    page.select_option("[name=set]", "sums, longer than in training")
    assert column(page, "#browser", 1) == ["long"]


def test_going_back_shows_the_model_that_was_chosen(visit, written_examples):
    Path("report.html").write_text("elsewhere")
    page = visit(written_examples)
    page.select_option("[name=model]", "b")
    page.click("a[href$='report.html']")
    page.go_back()
    assert page.input_value("[name=model]") == "b" and column(page, "#browser", 3)[2] == "71"
    page = visit(ROOT / "profiles/demo/report.html")
    page.click(f'{TABLE} a[data-cell="prediction/facts/mode"]')
    rows = column(page, "#browser", 3)
    page.click(f'{TABLE} a[data-cell="prediction/facts/cel"]')
    page.go_back()
    assert page.input_value("[name=model]") == "commonest numeral"
    assert column(page, "#browser", 3) == rows


def test_a_filter_matches_words_and_says_when_nothing_does(visit, written_examples):
    page = visit(written_examples)
    for words, count in {"add": 2, "1": 1, "pad": 1, "(": 0, "dded": 0}.items():
        page.fill("[name=words]", words)
        assert len(column(page, "#browser", 1)) == count, words
    assert page.inner_text("[role=status]").startswith("No example matches")
    page = visit(ROOT / "profiles/base/report.html")
    page.fill(f"{TABLE} input", "weets")
    assert page.inner_text(f"{TABLE} output") == "No row matches."


@pytest.mark.parametrize("profile", ["leaderboard", "skills"])
def test_a_model_on_a_leaderboard_leads_to_its_examples(visit, profile):
    page = visit(ROOT / f"profiles/{profile}/report.html")
    (link := page.locator(f"#table-{profile} a[data-cell]").nth(1)).click()
    assert page.input_value("[name=model]") == link.text_content()
    assert page.is_visible("#browser") and column(page, "#browser", 1)


@pytest.mark.parametrize("file", ["report.html", *PUBLISHED])
def test_a_finding_is_one_sentence_whose_one_figure_is_in_its_evidence(visit, file):
    page = visit(ROOT / file)
    for finding in page.locator(".findings li:has(a)").all():
        answer = finding.evaluate("x => x.childNodes[1].data").strip()
        figures = re.findall(r"(?<![\w.-])-?(\d+\.\d+)(?![\w-])", answer)
        assert len(figures) <= 1 and ". " not in answer, answer
        finding.locator("a").click()
        evidence = page.locator(":target")
        assert 0 <= evidence.bounding_box()["y"] + 1 < page.viewport_size["height"]
        assert all(figure in evidence.text_content() for figure in figures), answer


def test_table_3_is_taken_away_in_words(visit):
    address = visit(ROOT / "report.html").get_attribute(f"{TABLE} a[download$=tex]", "href")
    latex = base64.b64decode(address.partition(",")[2]).decode()
    assert all(words in latex for words in ("cross-entropy", "untuned", "financial tweets"))
    assert "MdAE: the median absolute error" in latex
    assert not re.search(r"& (ln|cel|mwp) &", latex)


def test_a_page_says_up_to_how_many_digits_a_model_adds(visit, here):
    Path("short.py").write_text(ADDS_SHORT_NUMBERS)
    evaluate("short:Short", "skills/add", report="add.html")
    page = visit("add.html")
    told = "up to 4 digits with decimals, negative numbers and whole numbers, but at no length with"
    assert f"{told} fractions" in page.inner_text(".lead")
    kinds, one_digit = (column(page, "#table-by_lengths", number) for number in (2, 3))
    by_kind = dict(zip(kinds, one_digit, strict=True))
    assert (by_kind["whole"], by_kind["fraction"]) == ("100", "0")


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
    for file, lead, by_thirds, mistakes in [
        ("9.html", "30 questions of d.csv: 33.3%", ["100.0", "0.0", "0.0"], 20),
        ("both.html", "33.3 against 66.7", ["100.0", "100.0", "0.0"], 10),
    ]:
        page = visit(file, viewport=PHONE)
        assert lead in page.inner_text(".lead")
        assert column(page, "#table-by_length", 4) == by_thirds
        replies = column(page, "details[open] > .replies", 3)
        assert len(replies) == mistakes and all(x.startswith(HOSTILE) for x in replies)
        assert page.locator("b, img").count() == 0
        assert_fits(page, ".replies td")
    page = visit("9.html", viewport=PHONE)
    page.fill("details[open] input", "is 27 +")
    assert column(page, ".replies", 2) == ["27"]
