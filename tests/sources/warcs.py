"""Writes WARC records."""


def record(kind, url, block, day="2020-05-17", media=None):
    media = media or f"application/http; msgtype={kind}"
    head = f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {day}T10:00:00Z\r\n"
    return f"{head}Content-Type: {media}\r\nContent-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(url, body, *headers, status="200 OK", media="text/html", day="2020-05-17"):
    head = "".join(f"{line}\r\n" for line in (f"HTTP/1.1 {status}", f"Content-Type: {media}", *headers, ""))
    return record("response", url, head.encode() + (body.encode() if isinstance(body, str) else body), day)
