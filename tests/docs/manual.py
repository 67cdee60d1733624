"""The manual's pages, parsed as a Markdown renderer would."""

import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
SOURCE = ("hallwatch", "services", "node_agent", "miner_service", "broker")
PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))]


@cache
def _tokens(page):
    blocks = MarkdownIt().enable("table").parse((ROOT / page).read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def examples(page, *languages):
    return [token.content for token in _tokens(page) if token.type == "fence" and token.info in languages]


def code_spans(page):
    return [token.content for token in _tokens(page) if token.type == "code_inline"]


def links(page):
    found = (token.attrs.get("href") or token.attrs.get("src") for token in _tokens(page))
    return [target for target in found if target and "://" not in target]


def anchors(page):
    """GitHub's: lower case, with no punctuation, and hyphens for spaces."""
    tokens = _tokens(page)
    titles = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
