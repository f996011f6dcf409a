"""Every failure that a user can meet. Each kind carries the exit status of the command line."""

from collections.abc import Sequence


class WholinksError(Exception):
    status = 2


class InputError(WholinksError, ValueError):
    """A wrong call or bad input."""


class UnknownHostError(WholinksError, KeyError):
    """Hosts that are not in the graph, with names that the user may have meant."""

    status = 1

    def __init__(
        self, hosts: Sequence[str], suggestions: Sequence[str] = (), graph: str = "the graph", domain: str | None = None
    ) -> None:
        super().__init__(hosts, suggestions, graph, domain)
        self.hosts = list(hosts)
        self.suggestions = list(suggestions)
        self.graph = graph
        self.domain = domain
        """The one of `suggestions` that is in the graph at the domain level."""

    def __str__(self) -> str:
        verb = "is" if len(self.hosts) == 1 else "are"
        offers = [f"{name} with --level domain" if name == self.domain else name for name in self.suggestions]
        offer = f" Did you mean {', or '.join(offers)}?" if offers else ""
        return f"{', '.join(self.hosts)} {verb} not in {self.graph}.{offer}"


class DataError(WholinksError):
    """Data that is damaged or out of reach."""

    status = 3


def quoted(text: object, longest: int = 80) -> str:
    """Someone else's text, short and with control characters escaped, for use in a message."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "...")
