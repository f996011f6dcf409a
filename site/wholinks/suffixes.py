"""Which registrable domain a host belongs to, by the Public Suffix List that its site was built with."""


def _ends_in_a_number(host: str) -> bool:
    """No top-level domain is a number, so this takes in the junk that only looks like an IP address."""
    return host.endswith("]") or host.rpartition(".")[2].isdigit()


def domain_of(host: str, rules: frozenset[str]) -> str | None:
    """None for a public suffix itself. An IP address is its own domain. `rules` are reversed: `ck.*`, `ck.!www`."""
    if _ends_in_a_number(host):
        return host
    labels = host.split(".")[::-1]
    suffix_length = 1
    for length in range(2, len(labels) + 1):
        parent, label = ".".join(labels[: length - 1]), labels[length - 1]
        if f"{parent}.!{label}" in rules:
            suffix_length = length - 1
            break
        if f"{parent}.{label}" in rules or f"{parent}.*" in rules:
            suffix_length = length
    return ".".join(labels[suffix_length::-1]) if len(labels) > suffix_length else None


def www_twin(host: str) -> str | None:
    """The same name with or without `www.`."""
    if _ends_in_a_number(host) or "." not in host.removeprefix("www."):
        return None
    return host[4:] if host.startswith("www.") else f"www.{host}"


def without_www(host: str) -> str:
    return (www_twin(host) or host) if host.startswith("www.") else host


def site_of(host: str, rules: frozenset[str]) -> str:
    """Someone who names `www.example.com` means the site. `www.gov.uk` does not mean all under `gov.uk`."""
    bare = without_www(host)
    return bare if bare == host or domain_of(bare, rules) else host


def is_whole_domain(host: str, rules: frozenset[str]) -> bool:
    """Whether it is a registrable domain, with or without `www.`."""
    return not _ends_in_a_number(host) and domain_of(host, rules) in (host, without_www(host))
