"""Every failure that a user can meet. Each kind carries the exit status of the command line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# What a URL has before its host. Without a scheme, only a colon tells it from a mail address.
_USER = re.compile(r"(?<=//)[^/\s]*@|^(?!mailto:)[^/\s:@]+:[^/\s]*@", re.I)
_LONGEST_SEARCHED = 2000


class WholinksError(Exception):
    status = 2


class Setting(NamedTuple):
    """An option in a message. The command line writes it as a flag, and the page by its field's label."""

    option: str
    value: object = None

    def __str__(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        return flag if self.value is None else f"{flag} {self.value}"


class InputError(WholinksError, ValueError):
    """A wrong call or bad input. Its arguments are the pieces of its message: texts and `Setting`s."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    @property
    def settings(self) -> list[Setting]:
        """The options that it names, the one at fault first."""
        return [piece for piece in self.args if isinstance(piece, Setting)]


class CannotTellError(InputError):
    """The call makes sense, but the site lacks the links that would answer it, or the effort does not reach them."""


class Offer(NamedTuple):
    """Something that can be asked in the place of an unknown host."""

    host: str
    setting: Setting | None = None

    def __str__(self) -> str:
        return f"{self.host} with {self.setting}" if self.setting else self.host


class UnknownHostError(WholinksError, KeyError):
    """Hosts that are not in the graph, with names that the user may have meant."""

    status = 1

    def __init__(
        self, hosts: Sequence[str], offers: Sequence[Offer] = (), graph: str = "the graph", may_exist: bool = False
    ) -> None:
        super().__init__(hosts, offers, graph, may_exist)
        self.hosts = list(hosts)
        self.offers = list(offers)
        self.graph = graph
        self.may_exist = may_exist
        """The site is a cut, and the whole graph may have them."""

    @property
    def suggestions(self) -> list[str]:
        return list(dict.fromkeys(offer.host for offer in self.offers))

    def __str__(self) -> str:
        sentences = [f"{', '.join(self.hosts)} {'is' if len(self.hosts) == 1 else 'are'} not in {self.graph}."]
        if self.may_exist:
            sentences.append("The whole graph may have more.")
        if self.offers:
            sentences.append(f"Did you mean {', or '.join(map(str, self.offers))}?")
        return " ".join(sentences)


class DataError(WholinksError):
    """Data that is damaged or out of reach."""

    status = 3


def quoted(text: object, longest: int = 80) -> str:
    """Someone else's text, short, without passwords and with control characters escaped, for use in a message."""
    shown = _USER.sub("", str(text)[:_LONGEST_SEARCHED])
    return repr(shown if len(shown) <= longest else shown[:longest] + "...")
