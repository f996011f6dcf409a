"""A folder of WARC files to distinct host pairs, against warcio with lxml in as many processes.

The peer takes the same elements. Like wholinks, it resolves only the start of a URL, and remembers the answer.
"""

import gzip
import random
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

from bench.tables import WORDS, argument_parser, compare, host_names, popular, read_with_wholinks, report, url_path

START = re.compile(r"(?:https?:)?//[^/?#]*")


def page(generator, hosts, host, paths, sentences):
    """About 60 KB with 130 references."""

    def url():
        origin = generator.choices(["", f"https://{host}", f"https://{popular(generator, hosts)}"], [5, 3, 2])[0]
        return origin + generator.choice(paths)

    head = "".join(f'<link rel="stylesheet" href="{url()}.css"><script src="{url()}.js"></script>' for _ in range(5))
    script = "".join(f'window.data.push({{"text": "{text}"}});\n' for text in generator.choices(sentences, k=60))
    cards = "".join(
        f'<div class="card card-{number}" data-id="{generator.random()}"><h3><a href="{url()}">{text[:20]}</a></h3>\n'
        f'<p class="text">{text} <em>{text[:30]}</em> &amp; {generator.choice(sentences)}</p><ul class="tags">'
        f'<li><a class="tag" href="{url()}"><span>{text[:9]}</span></a></li></ul>'
        f'<img src="{url()}.jpg" alt="{text[:40]}" width="640" height="480" loading="lazy"></div>\n'
        for number, text in enumerate(generator.choices(sentences, k=generator.randrange(10, 70)))
    )
    return f'<!DOCTYPE html><html><head><meta charset="utf-8">{head}<script>{script}</script></head><body>{cards}'


def write_input(folder, size, files):
    from sources.warcs import record, response

    generator = random.Random(1)
    hosts = host_names(generator, 50_000)
    paths = [url_path(generator) for _ in range(10_000)]
    sentences = [" ".join(generator.choices([*WORDS, "größe"], k=40)) for _ in range(5000)]
    for number in range(files):
        with (folder / f"{number}.warc.gz").open("wb") as file:
            written = 0
            while written < size / files:
                host = generator.choice(hosts)
                url = f"https://{host}{generator.choice(paths)}"
                request = record("request", url, f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
                for text in request, response(url, page(generator, hosts, host, paths, sentences)):
                    file.write(gzip.compress(text, 6))
                    written += len(text)


@lru_cache(1 << 15)
def peer_host(start):
    return urlsplit(start).hostname


def peer_pairs(path):
    from lxml import etree
    from warcio import ArchiveIterator

    parser = etree.HTMLParser(collect_ids=False, remove_comments=True)
    references = etree.XPath("//@href", smart_strings=False), etree.XPath("//@src", smart_strings=False)
    pairs = set()
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type != "response" or "html" not in record.http_headers.get("Content-Type", ""):
                continue
            source = urlsplit(record.rec_headers["WARC-Target-URI"]).hostname
            tree = etree.fromstring(record.content_stream().read(), parser)
            urls = [url for query in references for url in query(tree)]
            urls += [node.get("action") or node.get("data") or "" for node in tree.iter("form", "object")]
            pairs.update(
                (source, peer_host(start)) for start in {found[0] for found in map(START.match, urls) if found}
            )
    return {pair for pair in pairs if pair[0] != pair[1]}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--files", type=int, default=8)
    options = parser.parse_args()
    if options.side == "wholinks":
        report(read_with_wholinks(options.input, options.jobs, options.memory))
    elif options.side:
        with ProcessPoolExecutor(options.jobs, get_context("fork")) as pool:
            links = set().union(*pool.map(peer_pairs, sorted(options.input.iterdir())))
        report(len(links))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "archives")).mkdir()
            write_input(folder, options.megabytes * 10**6, options.files)
            compare("bench.archives", ["wholinks", "warcio and lxml"], folder, options.megabytes * 10**6, options.runs)


if __name__ == "__main__":
    main()
