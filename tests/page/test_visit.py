"""A visit: what it loads, typing, history, failures, accessibility and memory."""

import json
from pathlib import Path

import pytest

from page.sites import HUB, OTHER, RIVAL, VIEWS, build, serve, small_links
from support.browser import answer, ask, search, shown_hosts, shown_text
from support.graphs import write_links

pytestmark = pytest.mark.browser

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def test_first_visit_is_small_and_asks_no_other_origin(fresh, folder):
    asked = []
    fresh.context.on("request", lambda request: asked.append(request.url))
    with serve(folder) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert answer(fresh) == "ready"
    boot = json.loads((folder / "wholinks.json").read_text())["releases"][0]["boot"]
    names = [name for name, _, _ in host.log]
    assert 4_000_000 < sum(size for name, _, size in host.log if name not in boot) <= 4_600_000
    assert [names.count(name) for name in ["wholinks.json", *boot]] == [1] * (len(boot) + 1)
    assert {status for _, status, _ in host.log} <= {200, 206}
    assert [url for url in asked if not url.startswith((host.url, "blob:"))] == []
    assert fresh.title() == f"Who links to {HUB} · A <b>small</b> & odd graph"
    assert fresh.inner_text(".brand") == "A <b>small</b> & odd graph"


def test_the_field_takes_a_search_before_python_is_up(fresh, folder):
    with serve(folder) as host:
        host.runtime_passes.clear()
        fresh.goto(f"{host.url}index.html")
        fresh.fill("#q", "lonely.org")
        fresh.press("#q", "Enter")
        assert fresh.get_attribute("#results", "data-state") == "loading"
        assert fresh.is_visible("#progress")
        host.runtime_passes.set()
        assert (answer(fresh), fresh.inner_text("h1")) == ("ready", "lonely.org")
        assert not fresh.is_visible("#progress")


def test_suggestions_by_keyboard_then_back_and_forward(live):
    ask(live, f"host={OTHER}")
    live.locator("#results").focus()
    live.keyboard.type("/riv")
    live.wait_for_selector(f"[role=option] >> text={RIVAL}")
    live.keyboard.press("ArrowDown")
    live.keyboard.press("Enter")
    assert (answer(live), live.inner_text("h1"), live.input_value("#q")) == ("ready", RIVAL, RIVAL)
    live.press("text=Mutual", "Enter")
    answer(live)
    assert live.evaluate("document.activeElement.textContent") == "Mutual"
    for move, title in ((live.go_back, RIVAL), (live.go_back, OTHER), (live.go_forward, RIVAL)):
        move()
        live.wait_for_function("title => document.title.startsWith(`Who links to ${title}`)", arg=title)
        assert live.inner_text("h1") == title


@pytest.fixture(scope="module")
def wide_host(tmp_path_factory):
    """A graph with more names than the boot data holds."""
    scratch = tmp_path_factory.mktemp("wide")
    links = {(f"n{number}.com", f"n{number * 7 % 60_000 // 3}.com") for number in range(60_000)}
    links |= {(f"n{number}.com", "n59999.com") for number in range(50_000, 50_002)}
    with serve(build(write_links(scratch / "links.tsv", links), scratch / "site", level="host")) as host:
        yield host


def test_typing_reads_ahead_so_that_enter_needs_no_request(fresh, wide_host):
    fresh.goto(f"{wide_host.url}index.html?view=top")
    answer(fresh)
    fresh.fill("#q", "n59999.c")
    fresh.wait_for_selector("[role=option] >> text=n59999.com")
    wide_host.ranges_pass.clear()
    try:
        fresh.keyboard.type("om\n")
        assert (answer(fresh, 5000), set(shown_hosts(fresh))) == ("ready", {"n50000.com", "n50001.com"})
    finally:
        wide_host.ranges_pass.set()
    assert " 0 requests" not in fresh.inner_text("#cost")


def test_a_slow_old_answer_never_replaces_a_newer_one(fresh, wide_host):
    fresh.goto(f"{wide_host.url}index.html?view=top")
    answer(fresh)
    best = shown_hosts(fresh)
    wide_host.ranges_pass.clear()
    fresh.fill("#q", "n41234.com")
    fresh.press("#q", "Enter")
    fresh.wait_for_timeout(100)
    assert fresh.get_attribute("#results", "data-state") == "loading"
    assert ask(fresh, "view=top") == "ready"
    served = len(wide_host.log)
    wide_host.ranges_pass.set()
    fresh.wait_for_timeout(500)
    assert len(wide_host.log) > served
    assert (shown_hosts(fresh), fresh.url.partition("?")[2]) == (best, "view=top")


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({"missing": ["python.bin"]}, "python.bin was answered with HTTP 404"),
        ({"missing": ["worker.js"]}, "worker.js is missing"),
        ({"missing": ["wholinks.json"]}, "wholinks.json: it is missing"),
        ({"headers": {"Content-Security-Policy": "default-src 'self'"}}, "wasm-unsafe-eval"),
    ],
)
def test_a_host_in_trouble_gives_the_cause(fresh, folder, trouble, cause):
    with serve(folder, **trouble) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert answer(fresh, 30_000) == "error"
        assert cause in shown_text(fresh)
        if "missing" in trouble:
            host.missing = ()
            assert search(fresh, "lonely.org") == "ready"


def test_a_strict_policy_from_the_host_works(fresh, folder):
    policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'"
    with serve(folder, {"Content-Security-Policy": policy}) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert (answer(fresh), len(shown_hosts(fresh))) == ("ready", 50)


def test_without_the_script_or_webassembly_or_a_server(fresh, folder):
    with serve(folder, missing=["page.js"]) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert "script is missing" in fresh.inner_text("main")
    fresh.goto((folder / "index.html").as_uri())
    assert answer(fresh) == "error"
    assert "wholinks serve" in shown_text(fresh)
    fresh.add_init_script("delete globalThis.WebAssembly")
    with serve(folder) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert answer(fresh) == "error"
        assert "WebAssembly" in shown_text(fresh)


def violations(page):
    found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
    return [(violation["id"], violation["nodes"][0]["html"][:200]) for violation in found]


@pytest.mark.parametrize(("theme", "width"), [("light", 1100), ("dark", 320)])
def test_axe_finds_nothing_and_nothing_overflows(fresh, host, theme, width):
    assert AXE.exists(), "Run `npm install` first."
    fresh.emulate_media(color_scheme=theme)
    fresh.set_viewport_size({"width": width, "height": 800})
    fresh.goto(f"{host.url}index.html")
    fresh.evaluate(AXE.read_text())
    for name, query in VIEWS.items():
        ask(fresh, f"{query}&limit=5")
        assert (name, violations(fresh)) == (name, [])
        assert (name, fresh.evaluate("document.documentElement.scrollWidth <= innerWidth")) == (name, True)
    fresh.fill("#q", "site")
    fresh.wait_for_selector("[role=option]")
    fresh.keyboard.press("ArrowDown")
    assert violations(fresh) == []


LOOK_UP_EACH = """async (hosts) => {
    const results = document.getElementById("results");
    for (const host of hosts) {
        document.getElementById("q").value = host;
        document.getElementById("search").requestSubmit();
        await new Promise((resolve) => {
            const watcher = new MutationObserver(() => resolve(watcher.disconnect()));
            watcher.observe(results, { childList: true });
        });
        if (results.dataset.state !== "ready") throw new Error(results.innerText);
    }
}"""
# Pyodide's heap is the only WebAssembly memory in the worker.
WATCH_MEMORY = """() => {
    const instantiate = WebAssembly.instantiate;
    WebAssembly.instantiate = async (module, imports) => {
        const instance = await instantiate(module, imports);
        const parts = [...Object.values(imports?.env ?? {}), ...Object.values(instance.exports)];
        globalThis.heap ??= parts.find((part) => part instanceof WebAssembly.Memory);
        return instance;
    };
}"""


def test_memory_is_flat_over_500_lookups(fresh, folder):
    hosts = sorted({target for _, target in small_links() if target.startswith("site")})
    with serve(folder) as host:
        host.runtime_passes.clear()
        with fresh.expect_worker() as started:
            fresh.goto(f"{host.url}index.html?view=top")
        started.value.evaluate(WATCH_MEMORY)
        host.runtime_passes.set()
        answer(fresh)
        session = fresh.context.new_cdp_session(fresh)

        def use():
            session.send("HeapProfiler.collectGarbage")
            heap, nodes = session.send("Runtime.getHeapUsage"), session.send("Memory.getDOMCounters")
            return started.value.evaluate("heap.buffer.byteLength"), heap["usedSize"], nodes["nodes"]

        fresh.evaluate(LOOK_UP_EACH, [*hosts[:100], HUB])
        python, script, nodes = use()
        fresh.evaluate(LOOK_UP_EACH, [*hosts[100:600], HUB])
        python_after, script_after, nodes_after = use()
    # WebAssembly memory grows by a fifth at a time, and the bounded caches may take one such step.
    assert python_after <= 1.21 * python
    assert script_after <= script + 500_000
    assert nodes_after <= nodes + 100
