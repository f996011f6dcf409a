"""Which sites a graph of domains cannot tell from their neighbours."""

from collections.abc import Iterable

from wholinks.suffixes import domain_of, without_www
from wholinks_build.derive.suffix_list import suffix_rules


def parts_of_domains(hosts: Iterable[str], of_common_crawl: bool) -> dict[str, str]:
    """Each with the domain that it is only a part of. For Common Crawl, someone.blogspot.com is one of blogspot.com."""
    rules = frozenset(suffix_rules(private=not of_common_crawl))
    domains = {host: domain_of(host, rules) for host in hosts}
    return {host: domain for host, domain in domains.items() if domain and domain not in (host, without_www(host))}
