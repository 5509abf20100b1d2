"""The manual's links lead somewhere, and each option is described."""

import re
from dataclasses import fields

from linetrail import Options, Selection
from tests.support.programs import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_each_option_has_one_row():
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/options.md").read_text("utf-8"))
    described = re.findall(r"`(\w+)`", " ".join(first_cells[1:]))
    names = {field.name for field in (*fields(Options), *fields(Selection))} - {"selection"}
    assert sorted(described) == sorted(names)
