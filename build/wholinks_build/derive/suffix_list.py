"""The Public Suffix List that comes with the `publicsuffixlist` package, as reversed ASCII rules."""

from functools import cache
from importlib.resources import files

from wholinks.names import host_of, reverse
from wholinks.provenance import Provenance
from wholinks.suffixes import domain_of, without_www


def suffix_rules_for(provenance: Provenance) -> list[str]:
    return suffix_rules(private=not provenance.get("icann_domains"))


def site_of(host: str) -> str:
    """Someone who lists `www.example.com` means the site. `www.gov.uk` does not mean all under `gov.uk`."""
    bare = without_www(host)
    return bare if bare == host or domain_of(bare, _rule_set()) else host


@cache
def _rule_set() -> frozenset[str]:
    return frozenset(suffix_rules())


@cache
def suffix_rules(private: bool = True) -> list[str]:
    text = files("publicsuffixlist").joinpath("public_suffix_list.dat").read_text(encoding="utf-8")
    if not private:
        text = text.partition("===BEGIN PRIVATE DOMAINS===")[0]
    rules = set()
    for line in text.splitlines():
        if line.strip() and not line.startswith("//"):
            rule = line.split()[0]
            name = rule.lstrip("*!.")
            rules.add(reverse(rule[: -len(name)] + (name if name.isascii() else host_of(name) or "")))
    return sorted(rules)
