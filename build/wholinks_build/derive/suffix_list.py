"""The Public Suffix List that comes with the `publicsuffixlist` package, as reversed ASCII rules."""

from functools import cache
from importlib.resources import files

from wholinks.names import host_of, reverse
from wholinks.provenance import Provenance


def suffix_rules_for(provenance: Provenance) -> list[str]:
    return suffix_rules(private=not provenance.get("icann_domains"))


@cache
def rule_set() -> frozenset[str]:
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
