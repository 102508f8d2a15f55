"""Personal details: cut from texts before a vocabulary is made, and masked on pages."""

import re

from keras_bam.core.characters import HAN, fold, folding_table

# Chinese runs straight into an address, with no space between.
_ALPHANUMERIC = rf"[^\W{HAN}]"
_NAME = rf"(?:{_ALPHANUMERIC}|[.+%-])"
_HOST = r"[a-z0-9_-]"
_PATH = r"[!-~]*"
_DOMAINS = "com|org|edu|gov|biz|xyz|io|cn|hk|tw|uk|jp|ru"
# People leave out the space after a full stop ("bad.Top service"), so these count only
# with a path after them, or with two names before them.
_DOMAINS_LIKE_WORDS = "net|info|app|dev|top|vip|[a-z]{2}"

# A pattern that can fail starts only where its run starts, which keeps the search linear.
_URL = rf"(?:https?://|ftp://|(?<![a-z])www\.){_PATH}"
_EMAIL_OR_HANDLE = rf"(?:(?<!{_NAME}){_NAME}++)?@{_NAME}+"
_BARE_URL = (
    rf"(?<!{_HOST})(?:(?:{_HOST}++\.){{1,8}}(?:{_DOMAINS}|(?:{_DOMAINS_LIKE_WORDS})(?=/))"
    rf"|(?:{_HOST}{{2,}}+\.){{2,8}}(?:net|info))(?![a-z])(?:[/:?]{_PATH})?"
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_ORDINARY_NUMBER = "|".join(
    [
        rf"{_YEAR}[-/.]{_MONTH}(?:[-/.]{_DAY})?(?: ?\d\d?:\d\d)?",
        rf"(?:{_DAY}[-/.]){{1,2}}{_YEAR}(?: \d\d?:\d\d)?",
        rf"{_YEAR} ?[-/] ?{_YEAR}",
        r"\d{1,6}\.\d\d?",
    ]
)
_GAP = r"[ ()./_·‐-―−-]{1,3}"
# Five digits in a row; or at least seven in groups, as in a phone number.
_DIGITS = rf"\d(?:(?:{_GAP})?\d){{6,}}|\d{{5,}}"
_SPELT_DIGITS = r"[〇零幺一二三四五六七八九](?: ?[〇零幺一二三四五六七八九]){4,}"
_PII = re.compile(
    f"{_URL}|{_EMAIL_OR_HANDLE}|{_BARE_URL}"
    rf"|(?P<ordinary>(?<!\d)(?:{_ORDINARY_NUMBER})(?!\d|(?:{_GAP})\d\d\d))"
    f"|{_DIGITS}|{_SPELT_DIGITS}"
)

# Every detail has one of these. Most texts have none, and this search is much faster.
_PREFILTER = re.compile(
    r"[@/]|\.[a-z]|www\.|\d.{0,3}\d.{0,3}\d|[〇零幺一二三四五六七八九] ?[〇零幺一二三四五六七八九]"
)


def redact(text: str) -> str:
    """Folds `text`, and blanks its URLs, e-mail addresses, @handles and long numbers.

    >>> redact("Call 138-0013-8000 or li@example.com about the 600.08!")
    'call   or   about the 600.08!'
    """
    folded = fold(text)
    if not _PREFILTER.search(folded):
        return folded
    return _PII.sub(lambda match: match["ordinary"] or " ", folded)


def mask(text: str) -> str:
    """Puts a dot in the place of each character of those details, and changes nothing else.

    >>> mask("Call １３８-0013-8000, or LI@example.com!")
    'Call •••••••••••••, or ••••••••••••••!'
    """
    folded = fold(text)
    matches = _PII.finditer(folded) if _PREFILTER.search(folded) else ()
    details = [match for match in matches if not match["ordinary"]]
    if not details:
        return text
    table = folding_table()
    places = [place for place, character in enumerate(text) if table.get(ord(character), character)]
    characters = list(text)
    for match in details:
        start, end = places[match.start()], places[match.end() - 1] + 1
        characters[start:end] = "•" * (end - start)
    return "".join(characters)
