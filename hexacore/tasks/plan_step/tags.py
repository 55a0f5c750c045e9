"""The two tags that mark HexaCore's own words in a prompt, and defusing imitations in a plan's text."""

import html
import re
import unicodedata

STATUS_TAG, INSTRUCTIONS_TAG = "hexplan-status", "execution-instructions"

_NAMES = [tag.replace("-", "") for tag in (STATUS_TAG, INSTRUCTIONS_TAG)]
_OPENING = re.compile(
    r"([<\uff1c\ufe64\u2039\u2329\u3008\u27e8\u276e\u02c2\u1438\xab]|&(?:amp;)*(?:lt|#0*60|#x0*3c);?|\\u003c|%3c)",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"[>\uff1e\ufe65\u203a\u232a\u3009\u27e9\u276f\u02c3\u1433\xbb]|&gt;", re.IGNORECASE)


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>{defused(text)}</{tag}>"


def defused(text: str) -> str:
    """Return the text with square brackets for those that a model might read as one of the tags."""
    first, *rest = _OPENING.split(text)
    pieces = [first]
    for bracket, following in zip(rest[::2], rest[1::2], strict=True):
        pieces += ["[", _CLOSING.sub("]", following, 1)] if _names_a_tag(following) else [bracket, following]
    return "".join(pieces)


def _names_a_tag(text: str) -> bool:
    """Return whether text starts with a tag's name, in any case, width or spacing, or look-alike letters."""
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", html.unescape(text)).lower()))
    for name in _NAMES:
        odd = [found for found, wanted in zip(letters, name, strict=False) if found != wanted]
        if len(letters) >= len(name) and len(odd) < len(name) - 2 and not any(map(str.isascii, odd)):
            return True
    return False
