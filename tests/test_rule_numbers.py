"""Each rule of a page in docs/formats has one place in the code, and a test that breaks it.

- The page `lm-eval.md` goes with the folder `_formats/lm_eval`, and starts each rule with its number in bold.
- The code names a rule where a comment, or a line of a docstring, starts with `L4:` or `L4, L5:`.
- A test that breaks it is marked `@pytest.mark.rule("L4")`, as a whole or in one `pytest.param`.
- A rule needs neither when the line with its number says "(not checked)" or "Not checked".
"""

import re
import subprocess
import sys
from collections import Counter

import pytest

from tests.evidence import ROOT

PAGES = sorted((ROOT / "docs/formats").glob("*.md"))
LETTERS = {"eval-set": "V", "evalarc": "E", "harbor": "H", "inspect": "I", "lm-eval": "L", "sealed": "S"}
PRINT_MARKS = """
import sys, pytest

class Printer:
    def pytest_collection_finish(self, session):
        print(*{rule for test in session.items for mark in test.iter_markers("rule") for rule in mark.args})

sys.exit(pytest.main(["--collect-only", "-m", "rule", "-qqq", "-p", "no:cacheprovider"], [Printer()]))
"""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def stated(page):
    """Each rule's number, with the rest of its line."""
    return re.findall(rf"(?m)^[-|# ]*\*\*({LETTERS[page.stem]}\d+)\b(.*)", page.read_text("utf-8"))


def checked(page):
    return {rule for rule, line in stated(page) if not re.search(r"\(not checked\)|Not checked", line)}


def named(source):
    lists = re.findall(r'(?m)(?:# |"""|^ *)((?:[A-Z]\d+, )*[A-Z]\d+):', source)
    return [rule for rules in lists for rule in rules.split(", ")]


def named_by_file(page):
    folder = ROOT / "stream_verify/_formats" / page.stem.replace("-", "_")
    return {file: named(file.read_text("utf-8")) for file in folder.rglob("*.py")}


def ascends(rules):
    numbers = [int(rule[1:]) for rule in rules]
    return numbers == sorted(set(numbers))


@pytest.fixture(scope="module")
def marked():
    """Collected in another process, so that the answer is the same whichever tests are being run."""
    ran = subprocess.run([sys.executable, "-c", PRINT_MARKS], cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return {word for word in ran.stdout.split() if re.fullmatch(r"[A-Z]\d+", word)}


def test_what_counts_as_naming_a_rule():
    source = '"""S1: one.\n\n    S2, S3: two."""\nx = 1  # S4: as in S9: no.\n# See S8: no.\n'
    assert named(source) == ["S1", "S2", "S3", "S4"]


@each_page
def test_a_page_states_each_rule_once_and_in_order(page):
    assert checked(page)
    assert ascends([rule for rule, _ in stated(page)])


@each_page
def test_the_code_names_each_rule_once(page):
    counts = Counter(rule for rules in named_by_file(page).values() for rule in rules)
    assert sorted(checked(page) - counts.keys()) == [], "no code names these"
    assert [rule for rule, count in counts.items() if count > 1] == [], "these are named more than once"
    assert sorted(counts.keys() - dict(stated(page)).keys()) == [], "the page lacks these"


@each_page
def test_each_file_has_its_rules_in_the_order_of_the_page(page):
    assert {file.name: rules for file, rules in named_by_file(page).items() if not ascends(rules)} == {}


@each_page
def test_each_rule_has_a_test_that_breaks_it(page, marked):
    assert sorted(checked(page) - marked) == []


def test_no_test_is_marked_with_an_unknown_rule(marked):
    assert sorted(marked - {rule for page in PAGES for rule, _ in stated(page)}) == []
