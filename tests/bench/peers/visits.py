"""Visits to a page in Chromium, timed inside the page."""

import threading
import time
from contextlib import contextmanager, suppress

import psutil

from bench.peers.serving import HERE

_SLICE_SECONDS = 0.003
_ANSWER = """() => Promise.race([
    window.timedAnswer,
    new Promise((_, reject) => setTimeout(reject, 90000, new Error("The page gave no answer."))),
])"""
# Enter follows at once, so the page has no time to read ahead.
_PASTE = """text => {
    const field = document.getElementById("q");
    field.focus();
    field.select();
    document.execCommand("insertText", false, text);
    field.form.requestSubmit();
}"""


@contextmanager
def new_page(browser):
    """A page with nothing cached and no connection open."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.add_init_script(path=HERE / "web/timing.js")
        yield context.new_page()


def milliseconds(page, expected):
    """How long the answer took, which must be the hosts in `expected`."""
    answer = page.evaluate(_ANSWER)
    if answer["hosts"] != expected:
        raise SystemExit(f"{page.url} gives a wrong answer: {answer['text']}")
    return answer["milliseconds"]


def paste(page, text):
    page.evaluate(_PASTE, text)


def type_in(page, text, pauses):
    """`pauses` are the seconds from each key to the next. The last key is Enter."""
    page.focus("#q")
    page.keyboard.press("ControlOrMeta+a")
    for key, pause in zip(text, pauses, strict=True):
        due = time.perf_counter() + pause
        page.keyboard.press(key)
        time.sleep(max(0, due - time.perf_counter()))
    page.keyboard.press("Enter")


def click_row(page, host, rest):
    """The pointer comes to the host's link, and clicks after `rest` seconds."""
    link = page.locator(f"[data-host='{host}'] a").first
    link.scroll_into_view_if_needed()
    box = link.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    time.sleep(rest)
    page.mouse.down()
    page.mouse.up()


@contextmanager
def slowed(browser, times):
    """The browser's renderers run for one part in `times`. DevTools' own throttle leaves out workers."""
    listed = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    pids = {process["id"] for process in listed if process["type"] == "renderer"}
    renderers = [child for child in psutil.Process().children(recursive=True) if child.pid in pids]
    if not renderers:
        raise SystemExit("The browser's renderers are not among this process's children, and cannot be slowed.")
    ended = threading.Event()

    def alternate():
        while not ended.is_set():
            for change, share in ((psutil.Process.suspend, times - 1), (psutil.Process.resume, 1)):
                for renderer in renderers:
                    with suppress(psutil.NoSuchProcess):
                        change(renderer)
                time.sleep(share * _SLICE_SECONDS)

    thread = threading.Thread(target=alternate)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
