"""Personal details, which are cut from texts before a vocabulary is made of them."""

import re

from keras_bam.core.characters import HAN, fold, folding_table

# Chinese runs straight into an address, with no space between.
_ALPHANUMERIC = rf"[^\W{HAN}]"
_NAME = rf"(?:{_ALPHANUMERIC}|[.+%-])"
_HOST = r"[a-z0-9_-]"
_PATH = r"[!-~]*"
_DOMAINS = "com|net|org|edu|gov|info|biz|io|app|dev|xyz|top|vip|cn|hk|tw|uk|de|fr|jp|ru|ca|au|cc|ly"

# A pattern that can fail starts only where its run starts, which keeps the search linear.
_URL = rf"(?:https?://|ftp://|(?<![a-z])www\.){_PATH}"
_EMAIL_OR_HANDLE = rf"(?:(?<!{_NAME}){_NAME}++)?@{_NAME}+"
_BARE_URL = (
    rf"(?<!{_HOST})(?:{_HOST}++\.){{1,8}}(?:(?:{_DOMAINS})(?![a-z])|[a-z]{{2,8}}(?=/))"
    rf"(?:[/:?]{_PATH})?"
)
_DIGITS = r"\d(?:[ ().-]{0,2}\d){4,}"
_SPELT_DIGITS = r"[〇零幺一二三四五六七八九](?: ?[〇零幺一二三四五六七八九]){4,}"
_DETAILS = re.compile("|".join([_URL, _EMAIL_OR_HANDLE, _BARE_URL, _DIGITS, _SPELT_DIGITS]))


def redact(text: str) -> str:
    """Folds `text`, and blanks its URLs, e-mail addresses, @handles and long numbers.

    >>> redact("Call 138-0013-8000 or li@example.com!")
    'call   or  !'
    """
    return _DETAILS.sub(" ", fold(text))


def mask(text: str) -> str:
    """Puts a dot in the place of each character of those details, and changes nothing else.

    >>> mask("Call １３８-0013-8000, or LI@example.com!")
    'Call •••••••••••••, or ••••••••••••••!'
    """
    table = folding_table()
    places = [place for place, character in enumerate(text) if table.get(ord(character), character)]
    characters = list(text)
    for match in _DETAILS.finditer(fold(text)):
        start, end = places[match.start()], places[match.end() - 1] + 1
        characters[start:end] = "•" * (end - start)
    return "".join(characters)
