"""A generated backlink export, and DuckDB writing its rows as sorted Parquet."""

import csv
import random
from datetime import datetime, timedelta
from itertools import accumulate

COLUMNS = ["Referring page title", "Referring page URL", "Language", "Platform", "Referring page HTTP code"]
COLUMNS += ["Domain rating", "UR", "Domain traffic", "External links", "Target URL", "Left context", "Anchor"]
COLUMNS += ["Right context", "Type", "Content", "Nofollow", "UGC", "Sponsored", "Lost status", "First seen"]
COLUMNS += ["Last seen", "Lost", "Links in group"]
TARGETS = ["www.example.com", "example.com", "blog.example.com"]
ROW_BYTES = 330


class Words:
    """A made-up language whose words are as unevenly common as those of a real one."""

    def __init__(self, generator, count=30_000):
        onsets = ["", *"bcdfghjklmnprstvw", "br", "ch", "cl", "pr", "sh", "st", "th", "tr"]
        vowels, codas = [*"aeiou", "ea", "ou", "io"], ["", "", "", *"lnrst", "ng", "ck"]

        def word(syllables):
            return "".join(generator.choice(part) for _ in range(syllables) for part in (onsets, vowels, codas))

        words = [word(1 if rank < 100 else generator.choice([1, 2, 2, 3])) for rank in range(count)]
        words[500::97] = [f"{each}é" for each in words[500::97]]
        weights = list(accumulate(1 / (rank + 3) for rank in range(count)))
        self.all, self._generator = words, generator
        self._drawn = generator.choices(words, cum_weights=weights, k=1 << 20)

    def some(self, fewest, most):
        start = self._generator.randrange(len(self._drawn) - most)
        return self._drawn[start : start + self._generator.randint(fewest, most)]


def page_path(generator, words, style):
    slug, number = "-".join(words.some(3, 8)), generator.randrange(10**6)
    return (
        f"/{slug}/",
        f"/{2010 + number % 16}/{1 + number % 12:02}/{slug}/",
        f"/{words.some(1, 1)[0]}/{slug}-{number}.html",
        f"/viewtopic.php?t={number}&start={number % 7 * 20}",
        f"/tag/{words.some(1, 1)[0]}/page/{number % 300}",
    )[style]


def linker_rows(generator, words, urls, anchors, most_pages):
    """Most linkers have a page or two. A few have the same link on thousands."""
    pick, chance = generator.choice, generator.random
    name = "".join(generator.choices(words.all, k=2)).replace("é", "e")
    host = (
        pick(["", "", "www.", "www.", "blog."]) + name + pick([*[".com"] * 6, ".org", ".net", ".de", ".co.uk", ".io"])
    )
    origin, style = f"{'https' if chance() < 0.9 else 'http'}://{host}", generator.randrange(5)
    rating, traffic = int(100 * chance() ** 3), int(10 ** (6 * chance()))
    pages = min(most_pages, int(generator.paretovariate(0.75)))
    is_sitewide, found = pages > 20 and chance() < 0.6, datetime(2016, 1, 1) + timedelta(3000 * chance())

    def link():
        url = urls[int(len(urls) * chance() ** 5)]
        anchor = pick([url, " ".join(words.some(1, 7)), *[anchors[int(len(anchors) * chance() ** 4)]] * 3])
        kind = "text" if chance() < 0.85 else pick(["image", "image", "image", "redirect", "frame"])
        flags = [str(chance() < share).lower() for share in (0.7, 0.25, 0.04, 0.01)]
        return [url, " ".join(words.some(0, 6)), anchor, " ".join(words.some(0, 6)), kind, *flags]

    same = link()
    for _ in range(pages):
        first, last = found + timedelta(400 * chance()), datetime(2025, 6, 1) + timedelta(200 * chance())
        page = [" ".join(words.some(3, 9)).title(), origin + page_path(generator, words, style), "en", "", 200]
        figures = [rating, generator.randrange(20), traffic, generator.randrange(200)]
        seen = [moment.isoformat(" ", "seconds") for moment in (first, last)]
        yield [*page, *figures, *(same if is_sitewide else link()), "", *seen, "", 1]


def write_export(path, size, seed=1):
    """About `size` bytes with Ahrefs' columns. The rows of many linkers are mixed, as in an export sorted by page."""
    generator = random.Random(seed)
    words, rows = Words(generator), size // ROW_BYTES
    urls = [f"https://{host}/" for host in TARGETS]
    urls += [f"https://{generator.choice(TARGETS)}{page_path(generator, words, 0)}" for _ in range(10 + rows // 100)]
    anchors = ["Example", "example.com", "", "here", "website", "Source", "read more"]
    anchors += [" ".join(words.some(1, 4)) for _ in range(10 + rows // 50)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(COLUMNS)
        while (missing := (size - file.tell()) // ROW_BYTES) > 0:
            mixed = []
            while len(mixed) < min(missing, 200_000):
                mixed += linker_rows(generator, words, urls, anchors, max(1, min(missing, rows // 50)))
            generator.shuffle(mixed)
            writer.writerows(mixed)


def write_with_duckdb(export, output, jobs, memory):
    """The distinct backlinks as zstd Parquet. Gives their number."""
    import duckdb

    settings = {"threads": jobs, "memory_limit": f"{memory}B", "temp_directory": f"{output}.spill"}
    # Cutting at slashes is far less than the rules for names and URLs, and the quickest way that is right here.
    query = """
        COPY (
            SELECT split_part("Target URL", '/', 3) AS target, split_part("Referring page URL", '/', 3) AS linker,
                "Referring page URL" AS source_url, "Target URL" AS target_url, coalesce(Anchor, '') AS anchor,
                CASE Type WHEN 'redirect' THEN 'redirect' WHEN 'frame' THEN 'resource' ELSE 'link' END AS kind,
                concat_ws(' ', if(Nofollow = 'true', 'nofollow', NULL), if(Sponsored = 'true', 'sponsored', NULL),
                    if(UGC = 'true', 'ugc', NULL)) AS rel,
                min("First seen"[:10]::DATE) AS first_seen, max("Last seen"[:10]::DATE) AS last_seen
            FROM read_csv($export, header = true, delim = ',', quote = '"', escape = '"', all_varchar = true)
            GROUP BY ALL ORDER BY target, linker, source_url
        ) TO $output (FORMAT parquet, COMPRESSION zstd)"""
    with duckdb.connect(config=settings) as database:
        return database.execute(query, {"export": str(export), "output": str(output)}).fetchone()[0]
