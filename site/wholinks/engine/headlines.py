"""An answer in one sentence, which claims no more than the answer is sure of."""

from collections.abc import Callable

from wholinks.engine.answer import Answer
from wholinks.names import unicode_form
from wholinks.wording import counted, listed


def rows_that(one: str, several: str, noun: str = "") -> Callable[[Answer], str]:
    """A headline from what one row does, and what several do. Those may hold `{host}`, `{others}` and `{all}`."""
    return lambda answer: sentence(answer, one, several, noun)


def sentence(answer: Answer, one: str, several: str, noun: str = "", **words: object) -> str:
    """`noun` is what a row is, if not a host or a domain."""
    question, noun = answer.question, noun or answer.level
    count = answer.total if answer.exact else answer.at_least
    if count is None:
        rows, verb = f"These {noun}s", several
    elif count == 0 and answer.exact:
        rows, verb = f"No {noun}", one
    elif count == 0:
        rows, verb = f"This answer is too partial to show which {noun}s", several
    else:
        rows = counted(count, noun) if answer.exact else f"At least {counted(count, noun)}"
        verb = one if count == 1 else several
    if question.filters_hosts or question.filters_links:
        rows += " within the filters"
    names = list(map(unicode_form, answer.hosts))
    return f"{rows} " + verb.format(host=subject(answer), others=listed(names[1:], "or"), all=listed(names), **words)


def subject(answer: Answer) -> str:
    name = unicode_form(answer.host or "")
    return f"{name} with its subdomains" if answer.joined else name
