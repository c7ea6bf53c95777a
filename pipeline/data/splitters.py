"""From a text to its parts."""

import re

import sentencex

from pipeline.project import Split

BLANK_LINE = re.compile(r"\n\s*\n")


def split_text(text: str, split: Split, language: str = "en") -> list[str]:
    """The text's parts in order, with nothing dropped but the white space between them."""
    text = re.sub(r"\r\n?", "\n", text).strip()
    if split == "none":
        pieces = [text]
    elif split == "paragraph":
        # With no blank line anywhere, line breaks are what separates paragraphs.
        pieces = BLANK_LINE.split(text) if BLANK_LINE.search(text) else text.split("\n")
    else:
        pieces = _join_scraps(sentencex.segment(language, text))
    return [piece.strip() for piece in pieces if piece.strip()]


def paragraph_starts(text: str, parts: list[str]) -> list[bool]:
    """For each of the text's parts, whether a line break comes before it."""
    text, end, starts = re.sub(r"\r\n?", "\n", text), 0, []
    for part in parts:
        found = max(text.find(part, end), end)
        starts.append("\n" in text[end:found])
        end = found + len(part)
    return starts


def _join_scraps(sentences: list[str]) -> list[str]:
    """Nobody should be paid to read "..." or ":)": they stay with the sentence before."""
    joined: list[str] = []
    for sentence in sentences:
        if joined and not (_has_word(sentence) and _has_word(joined[-1])):
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined


def _has_word(text: str) -> bool:
    return any(character.isalnum() for character in text)
