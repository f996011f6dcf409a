"""Which releases a site holds after a build or a publish, and in what order. `docs/building.md` states the rules."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from wholinks.errors import InputError, quoted
from wholinks.format.dates import common_crawl_date, is_later, release_date
from wholinks.format.manifest import Release, has_evidence
from wholinks.provenance import Provenance
from wholinks.wording import listed
from wholinks_build.derive.withheld import BLANK, Withheld

Change = Literal["added", "replaced", "kept"]

_LONGEST_NAME = 100
_ENDINGS = re.compile(
    r"(\.(gz|zst|bz2|xz|zip|tsv|csv|txt|jsonl|ndjson|json|parquet|xlsx|gdf|warc|arc|wat|wacz))+$", re.I
)
# No default name holds a tilde, so this ending is always one that was added to tell namesakes apart.
_NUMBER = re.compile(r"~([0-9]{1,9})$")
# What pipes and blanked files are called says nothing of what they hold.
_NAMELESS = re.compile(rf"standard input|stdin|[0-9]+|.*{BLANK}.*")


@dataclass
class History:
    releases: list[Release] = field(default_factory=list)
    """The newest first."""
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    too_old: list[str] = field(default_factory=list)
    """New releases that `keep` left no room for."""
    numbered: dict[str, str] = field(default_factory=dict)
    """For each new release that had to take another name, the name that it came with."""
    lost_evidence: list[str] = field(default_factory=list)
    """Releases that had evidence, and were replaced by one that has none."""

    def remove(self, release: Release) -> None:
        self.releases.remove(release)
        for names in (self.added, self.replaced, self.kept, self.lost_evidence):
            names[:] = [name for name in names if name != release["name"]]
        self.removed.append(release["name"])

    def lines(self) -> list[str]:
        changes = {
            "added": self.added,
            "replaced": self.replaced,
            "kept": self.kept,
            "removed": self.removed,
            "not added, as --keep holds newer ones": self.too_old,
        }
        lines = [
            f"{'Release' if len(names) == 1 else 'Releases'} {change}: {', '.join(names)}"
            for change, names in changes.items()
            if names
        ]
        if self.lost_evidence:
            lines.append(evidence_is_gone(listed(self.lost_evidence)))
        for name, wanted in self.numbered.items():
            if any(release["name"] == name and _is_period(release) for release in self.releases):
                lines.append(
                    f"{name} stands beside {wanted}, which has other sources, more dates, or more of the graph."
                )
            else:
                lines.append(
                    f"It is called {name}, since {wanted} was given to other data. --release NAME chooses a name."
                )
        if self.added and self.releases[0]["name"] in self.kept:
            lines.append(f"The site still opens with {self.releases[0]['name']}, which is newer.")
        return lines


def evidence_is_gone(replaced: str) -> str:
    return f"The evidence of {replaced} is gone, as what replaces it has none. Build with --evidence to keep it."


@dataclass
class _Entry:
    release: Release
    change: Change
    came_as: str | None = None
    """The name that it has among the new releases."""
    lost_evidence: bool = False


@dataclass(frozen=True)
class Asked:
    """What the command itself says of the releases."""

    keep: int | None = None
    names: Collection[str] = ()
    """The new releases that --release named. Each replaces its namesake, whatever that holds."""
    from_sources: bool = False
    """The new releases were made from sources that are at hand, and not copied from a site."""


def merge_releases(
    earlier: list[Release], fresh: list[Release], asked: Asked, withheld: Withheld | None = None
) -> History:
    """Both lists are newest first. The `withheld` hosts are taken out of the releases' names."""
    entries = [_Entry(release, "kept") for release in earlier]
    # Every release is first offered to its own data, so that no other can take that place.
    for find in (_same_release, _same_period, _edited_release):
        for release in fresh:
            placed = any(entry.came_as == release["name"] for entry in entries)
            if not placed and (entry := find(entries, release, asked)):
                entry.lost_evidence = has_evidence(entry.release) and not has_evidence(release)
                entry.release = _replacement(entry.release, release)
                entry.change, entry.came_as = "replaced", release["name"]
    _add_the_rest(entries, fresh, asked)
    entries = _by_date(entries)
    numbered = [entry for entry in entries if entry.change == "added" and entry.came_as != entry.release["name"]]
    if withheld:
        _blank_names(entries, withheld)

    history, room = History(), asked.keep or len(entries)
    for entry in entries[:room]:
        name = entry.release["name"]
        history.releases.append(entry.release)
        getattr(history, entry.change).append(name)
        if entry.lost_evidence:
            history.lost_evidence.append(name)
        if entry in numbered:
            history.numbered[name] = _family(name)
    for entry in entries[room:]:
        name, date = entry.release["name"], release_date(entry.release)
        _refuse_a_guess(entry, entries[:room])
        if entry.change != "added":
            history.removed.append(name)
        else:
            history.too_old.append(name if date in (None, name) else f"{name} (dated {date}; --date gives another)")
    return history


def _refuse_a_guess(leaving: _Entry, staying: list[_Entry]) -> None:
    """A release of some month must not be removed for a new one of which only the year is known."""
    date = release_date(leaving.release) or ""
    for entry in staying:
        other = release_date(entry.release)
        if entry.change == "added" and "date" not in entry.release and other and date.startswith(f"{other}-"):
            raise InputError(
                f"{entry.release['name']} is dated only {other}, so it is not known whether it is newer than "
                f"{leaving.release['name']}, which --keep would remove. Build it with --date."
            )


def _same_release(entries: list[_Entry], new: Release, asked: Asked) -> _Entry | None:
    """Its namesake where the name was chosen, or else a release of its name that was made from the same sources."""
    unclaimed = [entry for entry in entries if entry.change == "kept"]
    if new["name"] in asked.names:
        for entry in unclaimed:
            if entry.release["name"] == new["name"]:
                return entry
    twins = [
        entry
        for entry in unclaimed
        if _alike_names(entry.release["name"], new["name"])
        and same_sources(entry.release, new)
        and _holds_no_less(new, entry.release)
    ]
    return max(
        twins,
        key=lambda entry: (_holds_no_less(entry.release, new), entry.release["name"] == new["name"]),
        default=None,
    )


def _same_period(entries: list[_Entry], new: Release, asked: Asked) -> _Entry | None:
    """The release of that period, where the new one has all that it had."""
    if not _is_period(new):
        return None
    namesakes = [
        entry for entry in entries if entry.change == "kept" and _family(entry.release["name"]) == _family(new["name"])
    ]
    return next((entry for entry in namesakes if _supersedes(new, entry.release)), None)


def _is_period(release: Release) -> bool:
    return "since" in release["provenance"] and release.get("date") == _family(release["name"])


def _supersedes(new: Release, old: Release) -> bool:
    if old["graphs"] == new["graphs"]:
        return True
    if not _is_period(old) or not _covers_the_dates(new, old) or not _holds_no_less(new, old):
        return False
    was, now = old["provenance"]["sources"], new["provenance"]["sources"]
    checksums, names = {source["sha256"] for source in now}, {source["name"] for source in now}
    changed = [source["name"] for source in was if source["sha256"] not in checksums]
    # A file of the same name may have been written anew, with only the last few rows of this period.
    has_grown = _whole_links(new) >= _whole_links(old)
    return not changed or (has_grown and all(name in names and not _NAMELESS.fullmatch(name) for name in changed))


def _whole_links(release: Release) -> int:
    graph = release["graphs"][0]
    return graph["cut"]["links"] if "cut" in graph else graph["links"]


def _edited_release(entries: list[_Entry], new: Release, asked: Asked) -> _Entry | None:
    """The site's only release, where its files were edited and are built again."""
    if len(entries) != 1 or entries[0].change != "kept" or new["name"] in asked.names or _is_period(new):
        return None
    old = entries[0].release
    # --keep 1 removes it all the same, unless it is the newer.
    if asked.keep is not None and (asked.keep > 1 or is_later(release_date(old), release_date(new))):
        return None
    if old.get("date") != new.get("date") or not _covers_the_dates(new, old):
        return None
    # A cut or a single level of the site's own data is no edit, and the site may be the last whole copy.
    if same_sources(old, new) and not asked.from_sources:
        return None
    old_files, new_files = ({source["name"] for source in each["provenance"]["sources"]} for each in (old, new))
    # A folder may have gained files.
    same_files = old_files <= new_files and not any(map(_NAMELESS.fullmatch, old_files))
    return entries[0] if same_files and _family(old["name"]) == new["name"] else None


def _covers_the_dates(new: Release, old: Release) -> bool:
    was, now = old["provenance"], new["provenance"]
    if now.get("since", "") > was.get("since", "") or now.get("until", "9") < was.get("until", "9"):
        return False
    if "first_capture" not in was or "first_capture" not in now:
        return True
    return now["first_capture"] <= was["first_capture"] and now["last_capture"] >= was["last_capture"]


def same_sources(one: Release, other: Release) -> bool:
    first, second = one["provenance"], other["provenance"]
    if one["name"] == other["name"] == first.get("commoncrawl") == second.get("commoncrawl"):
        # Other options read other files of the one release.
        checksums = {source["name"]: source["sha256"] for source in first["sources"]}
        agree = all(checksums.get(source["name"]) in (None, source["sha256"]) for source in second["sources"])
        return agree and (common_crawl_date(one["name"]) is not None or _origin(first) == _origin(second))
    return _origin(first) == _origin(second)


def _origin(provenance: Provenance) -> object:
    checksums = sorted(source["sha256"] for source in provenance["sources"])
    return checksums, [provenance.get(key) for key in ("first_capture", "last_capture", "since", "until", "edits")]


def _alike_names(one: str, other: str) -> bool:
    """Whether they are one name, but for a number or a host that was blanked out of either."""
    one, other = _family(one), _family(other)
    return any(
        re.fullmatch(".+".join(map(re.escape, pattern.split(BLANK))), name)
        for pattern, name in ((one, other), (other, one))
    )


def _holds_no_less(new: Release, old: Release) -> bool:
    """Of two releases of the same sources: whether the new has each level of the old, and no less of it."""
    graphs = {graph["level"]: graph for graph in new["graphs"]}
    # What was withheld is meant to go.
    exempt = new["provenance"].get("withholds", False)
    for was in old["graphs"]:
        if (now := graphs.get(was["level"])) is None:
            return False
        if "cut" not in now:
            continue
        if "cut" not in was or now["cut"]["kind"] != was["cut"]["kind"]:
            return False
        if now["cut"]["kind"] == "top":
            has_all = now["hosts"] >= was["hosts"]
        else:
            has_all = set(now["cut"].get("sites", ())) >= set(was["cut"].get("sites", ()))
        if not has_all and not exempt:
            return False
    return True


def _replacement(old: Release, new: Release) -> Release:
    """It keeps the name that people have linked to, and a date that nothing new overrules."""
    newly_blanked = new["name"].count(BLANK) > old["name"].count(BLANK)
    release: Release = {**new, "name": new["name"] if newly_blanked else old["name"]}
    same = same_sources(old, new)
    if "date" in old and "date" not in new and (same or release_date(new) is None):
        release["date"] = old["date"]
    if same and old.get("named"):
        release["named"] = True
    return release


def _add_the_rest(entries: list[_Entry], fresh: list[Release], asked: Asked) -> None:
    """Each goes to the top, or just below the one that it came after."""
    place = 0
    for release in fresh:
        name = release["name"]
        if placed := [at for at, entry in enumerate(entries) if entry.came_as == name]:
            place = placed[0] + 1
            continue
        taken = [entry.release["name"] for entry in entries]
        # The name of a removed release is not given out again while later ones of its family stand.
        was_taken = len(fresh) == 1 and name not in asked.names and name in map(_family, taken)
        if name in taken or was_taken:
            release = {**release, "name": _next_name(name, [*taken, *(each["name"] for each in fresh)])}
        entries.insert(place, _Entry(release, "added", name))
        place += 1


def _by_date(entries: list[_Entry]) -> list[_Entry]:
    """Each stays above those that came before it, unless dates show one of them to be later."""
    ordered: list[tuple[str | None, _Entry]] = []
    for entry in reversed(entries):
        date = release_date(entry.release)
        later = [at for at, (other, _) in enumerate(ordered) if is_later(other, date)]
        ordered.insert(later[-1] + 1 if later else 0, (date, entry))
    return [entry for _, entry in ordered]


def _blank_names(entries: list[_Entry], withheld: Withheld) -> None:
    for entry in reversed(entries):
        others = [other.release["name"] for other in entries if other is not entry]
        entry.release = withheld.blank_release(entry.release)
        if entry.release["name"] in others:
            entry.release["name"] = _next_name(entry.release["name"], others)


def _family(name: str) -> str:
    return _NUMBER.sub("", name)


def _next_name(name: str, taken: Iterable[str]) -> str:
    family = _family(name)
    numbers = [int(found[1]) for other in taken if _family(other) == family and (found := _NUMBER.search(other))]
    return f"{family}~{max(numbers, default=1) + 1}"


def require_release_name(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME or "#" in name or not name.isprintable() or name != name.strip():
        raise InputError(
            f"{quoted(name)} cannot name a release. Use up to {_LONGEST_NAME} printable characters, and no #."
        )
    return name


def default_release_name(provenance: Provenance, sources: list[str]) -> str:
    """Common Crawl's id, or else the base names of what the user gave, without their endings."""
    if "commoncrawl" in provenance and len(sources) == 1:
        return provenance["commoncrawl"]
    stems = sorted({_ENDINGS.sub("", PurePath(source).name) for source in sources})
    name = "+".join(stems) if len(stems) <= 3 else f"{stems[0]}+{len(stems) - 1}-more"
    # macOS keeps an accent apart from its letter.
    name = unicodedata.normalize("NFC", name)
    return re.sub(r"[^\w.+-]+", "-", name).strip("-")[:_LONGEST_NAME] or "links"
