"""The sites that --drop withholds, and their names wherever they stand in a text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import cache, cached_property

from wholinks.format.dates import release_date
from wholinks.format.manifest import TEXTS, Manifest, Release
from wholinks.names import is_under, unicode_form
from wholinks.provenance import Cut
from wholinks.suffixes import site_of
from wholinks.wording import counted, listed
from wholinks_build.derive.suffix_list import rule_set, suffix_rules

BLANK = "withheld"

_WORD = re.compile(r"[^\W_]+")
_NAME_LIKE = re.compile(r"[^\W_]+(?:[._-]+[^\W_]+)*")
# A URL that became a file's name has this before its host, from %2F.
_ESCAPED_SLASH = "2f"
_MOST_NAMED = 100


class Withheld:
    def __init__(self, entries: Sequence[str]) -> None:
        self.sites = list(dict.fromkeys(site_of(entry, rule_set()) for entry in entries))
        """Each stands for itself and all under it."""
        self.found: set[str] = set()
        """Those that some graph was seen to hold."""
        self.taken_from: list[str] = []
        """The stored releases that were made again without them."""
        self.evidence_edited = 0
        """How many times backlinks were taken out or hidden."""
        self.still_counted: dict[str, set[str]] = {}
        """For a subdomain, the releases in which its domain may still have its links."""

    def blank(self, text: str) -> str:
        """Crawlers name their files after a host, and a release is named after its files."""
        plain = unicodedata.normalize("NFC", text)
        blanked = _NAME_LIKE.sub(lambda found: self._blank_run(found[0]), plain)
        return text if blanked == plain else blanked

    def blank_release(self, original: Release) -> Release:
        """The same release, marked as one that withholds, and with no withheld host in any of its names."""
        release = deepcopy(original)
        release["name"] = self.blank(release["name"])
        provenance = release["provenance"]
        provenance["withholds"] = True
        for source in provenance["sources"]:
            source["name"] = self.blank(source["name"])
        if "skipped" in provenance:
            provenance["skipped"] = list(map(self.blank, provenance["skipped"]))
        if "commoncrawl" in provenance:
            provenance["commoncrawl"] = self.blank(provenance["commoncrawl"])
        for graph in release["graphs"]:
            if "cut" in graph:
                graph["cut"] = self.out_of(graph["cut"])
        if release["name"] != original["name"]:
            release.pop("named", None)
            if (date := release_date(original)) and date != release_date(release):
                release["date"] = date
        return release

    def out_of(self, cut: Cut) -> Cut:
        """A cut records the sites that it was made around, also those that have no links."""
        if "sites" not in cut:
            return cut
        return {**cut, "sites": [site for site in cut["sites"] if not is_under(site, tuple(self.sites))]}

    def notes(self, manifest: Manifest | None = None, named: bool = True) -> Iterator[str]:
        """Without `named` they only count the sites, for a log that others can read."""
        if self.taken_from:
            yield f"Stored releases that held withheld hosts, and were made again: {', '.join(self.taken_from)}."
        if self.still_counted:
            releases = sorted(set().union(*self.still_counted.values()))
            sites = listed(list(self.still_counted)) if named else counted(len(self.still_counted), "subdomain")
            yield (
                f"The links of {sites} may still count for their domains in "
                f"{listed(releases)}, where domains cannot be folded again. Unless that was built with this list, "
                "build it again from its sources."
            )
        if absent := [site for site in self.sites if site not in self.found and site not in self.still_counted]:
            more = f" and {len(absent) - _MOST_NAMED:,} more" if len(absent) > _MOST_NAMED else ""
            sites = ", ".join(absent[:_MOST_NAMED]) + more if named else counted(len(absent), "site")
            yield f"Given to --drop but in no graph, so mistyped or withheld already: {sites}."
        if manifest is None:
            return
        for option in TEXTS:
            if self.blank(manifest[option]) != manifest[option]:
                yield f"The site's {option} names a withheld host, and is published as it is. Give another --{option}."

    @cached_property
    def _spellings(self) -> frozenset[str]:
        """File names often have another sign in place of the dots."""
        names = {form for site in self.sites for form in (site, unicode_form(site))}
        return frozenset(name.replace(".", sign) for name in names for sign in "._-")

    def _blank_run(self, run: str) -> str:
        """`run` is words joined by the signs of a host name, of which any stretch may be one."""
        words = list(_WORD.finditer(run))
        for first, last in _stretches(len(words)):
            start, stop = words[first].start(), words[last].end()
            if run[start:stop].lower().startswith(_ESCAPED_SLASH) and run[start:stop].lower() not in self._spellings:
                start += len(_ESCAPED_SLASH)
            # No top-level domain ends in a digit, but a year may be written straight after one.
            if run[start:stop].lower() not in self._spellings:
                stop = start + len(run[start:stop].rstrip("0123456789"))
            name = run[start:stop].lower()
            if name not in self._spellings or _goes_on(name, run[stop:]):
                continue
            labels_before = re.search(r"(?:[^\W_]+\.)*$", run[:start])
            assert labels_before is not None
            # A top-level domain alone is an ordinary word.
            if first == last and not labels_before[0] and name in _top_level_domains():
                continue
            return run[: labels_before.start()] + BLANK + self.blank(run[stop:])
        return run


def _stretches(count: int) -> Iterable[tuple[int, int]]:
    """From the left, the longest first."""
    return ((first, last) for first in range(count) for last in reversed(range(first, count)))


def _goes_on(name: str, rest: str) -> bool:
    """Whether what follows makes it a site under another suffix, as `.uk` does of `t.co`."""
    label = re.match(r"\.([^\W_]+)", rest)
    return label is not None and f"{label[1].lower()}.{name.rpartition('.')[2]}" in rule_set()


@cache
def _top_level_domains() -> frozenset[str]:
    return frozenset(rule.partition(".")[0] for rule in suffix_rules())
