"""Where a site's files lie, and what has been learnt of their host."""

from wholinks.errors import DataError


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Place:
    """A folder or a URL that file names are appended to, or else a ZIP with the offset of each member."""

    def __init__(self, base: str, members: dict[str, tuple[int, int]] | None = None) -> None:
        self.base = base
        self.members = members
        self.ranges_work: bool | None = None if is_url(base) else True

    def locate(self, name: str) -> tuple[str, int | None]:
        """The file to ask for, and where `name` starts in it if it is only a part."""
        if self.members is None:
            return self.base + name, None
        if name not in self.members:
            raise DataError(f"{self.base} is damaged: it lacks {name}.")
        return self.base, self.members[name][0]

    def describe(self, name: str) -> str:
        return self.base + name if self.members is None else f"{name} in {self.base}"
