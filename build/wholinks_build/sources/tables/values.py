"""What one cell of an export says: a truth value, a kind of link, whether it is followed, a count or a rating."""

import math
import re

from wholinks.backlinks import KIND_CODES
from wholinks_build.sources.tables.head import plain

# Spreadsheets write truth values in their own language.
TRUE = "true|t|yes|y|x|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|prawda|истина|ja|oui"
FALSE = "false|f|no|n|0+|falsch|faux|falso|onwaar|falskt?|fałsz|ложь|nein|non"

LINK, RESOURCE, REDIRECT = (KIND_CODES.index(kind) for kind in ("link", "resource", "redirect"))

# Bits for what a row's flags say of its `rel`.
NOFOLLOW, SPONSORED, UGC, NOT_FOLLOWED, REL_KNOWN = 1, 2, 4, 8, 16
REL_WORDS = {"nofollow": NOFOLLOW, "sponsored": SPONSORED, "ugc": UGC}

_REDIRECTS = re.compile("redirect|refresh|^30[12378]$")
_RESOURCES = re.compile(
    "resource|frame|css|stylesheet|script|^js$|font|icon|flash|swf|embed|object|video|audio|manifest|"
    "pre(?:load|fetch|connect)"
)
_IMAGES = re.compile("image|img")
_LINKS = re.compile(
    "^(?:link|a|ahref|href|nav|rss|ugc|sponsored)$|hyperlink|textlink|imagelink|^text|form$|follow|canonical|"
    "alternate|hreflang|next|prev|amphtml"
)
_GROUPED = re.compile(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,3}")
_LARGEST_COUNT = (1 << 32) - 1


def truth(cell: str) -> bool | None:
    value = plain(cell)
    if re.fullmatch(TRUE, value) or cell.strip() in ("1", "1.0"):
        return True
    return False if re.fullmatch(FALSE, value) else None


def kind_of(cell: str, image: int) -> int:
    """A place in `KIND_CODES`. To a crawler an `image` is a resource, and to a backlink tool a link on a picture."""
    value = plain(cell)
    for words, kind in ((_REDIRECTS, REDIRECT), (_RESOURCES, RESOURCE), (_LINKS, LINK), (_IMAGES, image)):
        if words.search(value):
            return kind
    return 0


def rel_in_words(cell: str) -> int:
    """Of a cell such as `Dofollow, Content` or `no-follow`."""
    words = re.findall("[a-z]+", re.sub("no[-_ ]follow", "nofollow", cell.lower()))
    bits = sum(bit for word, bit in REL_WORDS.items() if word in words)
    return bits | REL_KNOWN if bits or "follow" in words or "dofollow" in words else 0


def rel_in_flag(cell: str, if_true: int, if_false: int) -> int:
    value = truth(cell)
    if value is None:
        return rel_in_words(cell)
    return if_true if value else if_false


def number_in(cell: str) -> float | None:
    """Gephi writes a large weight as `1.2345678E7`."""
    try:
        number = float(cell.strip().strip('"'))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def whole_number(cell: str) -> int:
    """0 for anything else."""
    number = number_in(cell) or 0.0
    return int(number) if number.is_integer() and 0 < number <= _LARGEST_COUNT else 0


def count_of(cell: str) -> int:
    """A count is whole, so its points and commas group thousands. Only one such as `1.000` reads two ways."""
    cell = cell.strip()
    if not _GROUPED.fullmatch(cell):
        return whole_number(cell)
    return 0 if re.fullmatch(r"[0-9]+\.000", cell) else whole_number(re.sub("[^0-9]", "", cell))


def rating_of(cell: str) -> int:
    """As `Part.ratings` holds it."""
    rating = number_in(cell.replace(",", "."))
    return 0 if rating is None or not 0 <= rating <= 100 else 1 + round(10 * rating)
