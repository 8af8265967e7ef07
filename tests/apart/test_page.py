"""The pages of `--html` in headless Chromium, opened as local files."""

import json
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from large_fixtures.boards import write_large_board
from large_fixtures.lm_eval_runs import make_line
from tests.conftest import process
from tests.engine.table.boards import edit, three_models, write

HOSTILE = [
    "<script>document.title = 'ran'</script>",
    '"><img src=absent.png onerror="document.title = \'ran\'">',
    "</style></title></svg><iframe src=absent.html></iframe><!--",
    "{{ 7 * 191 }} &lt;b&gt; \u202eesrever",
    "W" * 180,
]
SCREENS = {"desk": {"width": 1280, "height": 900}, "phone": {"width": 360, "height": 740}}
OUR_TAGS = """HTML HEAD META LINK TITLE STYLE BODY HEADER MAIN FOOTER DIV SPAN H1 H2 P B BR SMALL CODE
    UL LI DL DT DD DETAILS SUMMARY TABLE THEAD TBODY TR TH TD svg line circle text"""
# The colour of each element that holds text, and that of the nearest background behind it
COLOURS = """() => [...document.querySelectorAll('body *')]
    .filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => {
        let behind = e;
        while (getComputedStyle(behind).backgroundColor == 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
        const style = getComputedStyle(e);
        return [e.tagName == 'text' ? style.fill : style.color, getComputedStyle(behind).backgroundColor];
    })"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def hostile_lines(is_right):
    for doc_id, text in enumerate(HOSTILE):
        answer = text if is_right else f"not {text}"
        yield make_line(
            doc_id, {"question": text}, text, [(text, {})], [answer], {"exact_match": float(is_right)}
        )


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    three, hostile = three_models(root / "three"), root / "hostile"
    for number, text in enumerate(HOSTILE):
        folder = write(hostile / str(number), text, **{"<b onclick=x>": hostile_lines(number == 0)})
        edit(folder, lambda results, text=text: results["configs"]["<b onclick=x>"].update(description=text))
    claims = root / "claims.csv"
    claims.write_text("model\t<b onclick=x>\n" + "".join(f"{json.dumps(text)}\t0.5\n" for text in HOSTILE))
    commands = {
        "two": ("table", three / "small", three / "large"),
        "fifty": ("table", write_large_board(root / "fifty", documents=400)),
        "verify": ("verify", three / "small", "--with-text", "--min-score=0.5"),
        "diff": ("diff", three / "large", three / "small", "--with-text", "--require-no-significant-drop"),
        "hostile table": ("table", hostile, "--with-text", "--max-cases=9", "--claims", claims),
        "hostile verify": ("verify", hostile / "1", "--with-text"),
        "hostile diff": ("diff", hostile / "0", hostile / "1", "--with-text"),
    }
    for name, arguments in commands.items():
        ran = process(*arguments, "--html", root / f"{name}.html")
        assert "INTERNAL_ERROR" not in ran.out + ran.err
    return {name: (root / f"{name}.html").as_uri() for name in commands}


@pytest.fixture
def visit(browser, pages):
    contexts = []

    def visit(name, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page, requests = contexts[-1].new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(pages[name])
        assert requests == [pages[name]]
        return page

    yield visit
    for context in contexts:
        context.close()


@pytest.mark.parametrize("name", ["hostile table", "hostile verify", "hostile diff"])
def test_hostile_text_stays_text(visit, name):
    # Without the page's own content policy, so that the escaping is what is tested
    page = visit(name, bypass_csp=True)
    assert page.title() != "ran"
    assert set(page.evaluate("[...document.querySelectorAll('*')].map(e => e.tagName)")) <= set(
        OUR_TAGS.split()
    )
    assert page.evaluate("document.querySelectorAll('[onclick], [onerror], [src]').length") == 0
    text = page.text_content("body")
    assert all(hostile in text for hostile in HOSTILE[:3])
    assert ("{{ 7 * 191 }} &lt;b&gt;" in text, "\u202e" in text) == (True, False)


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", ["two", "fifty", "verify", "diff", "hostile table", "hostile diff"])
def test_the_page_fits_the_screen(visit, name, screen):
    page = visit(name, viewport=SCREENS[screen])
    page.evaluate("[...document.querySelectorAll('details')].slice(0, 9).forEach(e => e.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["width"]


def luminance(colour):
    shares = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    red, green, blue = (x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["hostile table", "two", "diff"])
def test_all_text_has_enough_contrast(visit, name, scheme):
    page = visit(name, color_scheme=scheme)
    for pair in {tuple(pair) for pair in page.evaluate(COLOURS)}:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
    assert (luminance(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 0.5) == (
        scheme == "dark"
    )


def test_it_reads_without_scripts_and_without_colour(visit):
    text = visit("two", java_script_enabled=False).inner_text("body")
    assert all(words in text for words in ("PASS", "acme/large", "0.8500", "rank 1", "rank 2", "n=40"))
    assert "worse beyond chance" in visit("diff", java_script_enabled=False).inner_text("body")


def test_a_dot_stands_at_its_figure(visit):
    plot = visit("two").locator(".plot").first
    centres = [
        (box := one.bounding_box())["x"] + box["width"] / 2 for one in plot.locator("text, circle").all()
    ]
    ticks = list(map(float, plot.locator("text").all_text_contents()))
    first, last = centres[0], centres[len(ticks) - 1]
    figures = [
        ticks[0] + (x - first) / (last - first) * (ticks[-1] - ticks[0]) for x in centres[len(ticks) :]
    ]
    assert figures == pytest.approx([0.85, 0.275], abs=0.005)


def test_no_cell_is_cut_off_in_print(visit):
    page = visit("fifty", viewport={"width": 720, "height": 1000})
    page.emulate_media(media="print")
    rights = page.evaluate(
        "[...document.querySelectorAll('.grid td')].map(e => e.getBoundingClientRect().right)"
    )
    assert (len(rights), max(rights) <= 720) == (50 * 62, True)
