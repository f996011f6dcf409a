"""Makes a release of each period, and says what became of each."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from wholinks.errors import InputError
from wholinks.format.manifest import Release
from wholinks.wording import counted
from wholinks_build.derive.shaping import NothingAroundError, NothingLeftError
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.periods import in_runs

_NO_LINKS = "No release, as there are no links between hosts."
_NOT_AROUND = "No release, as none of the sites given to --around is in the graph."
_ALL_WITHHELD = "No release, as --drop withholds every host."
_TOO_OLD = "Not built, as --keep holds newer ones."


def period_releases(
    periods: Mapping[str, RawGraph | None],
    make: Callable[[str, RawGraph, list[str]], Release],
    keep: int | None,
    notes: list[str],
) -> list[Release]:
    """The newest first. `make` is given a period's name, its graph, and a list for its own notes."""
    releases: list[Release] = []
    said: dict[str, list[str]] = defaultdict(list)
    refusal: InputError | None = None
    for name, raw in reversed(list(periods.items())):
        own: list[str] = []
        if raw is None:
            own = [_NO_LINKS]
        elif len(releases) == keep:
            own = [_TOO_OLD]
        else:
            try:
                releases.append({**make(name, raw, own), "date": name})
            except NothingAroundError as error:
                own, refusal = [_NOT_AROUND], error
            except NothingLeftError as error:
                own, refusal = [_ALL_WITHHELD], error
        for note in own:
            said[note].insert(0, name)
    if refusal and not releases:
        raise refusal
    notes += ["Periods:", *(f"  {release['name']}: {_size(release)}" for release in reversed(releases))]
    for note, names in sorted(said.items(), key=lambda each: each[1]):
        is_of_all = set(names) == {release["name"] for release in releases}
        notes.append(note if is_of_all else f"{in_runs(names, list(periods))}: {note}")
    return releases


def _size(release: Release) -> str:
    graph = release["graphs"][0]
    return f"{counted(graph['hosts'], graph['level'])}, {counted(graph['links'], 'link')}"
