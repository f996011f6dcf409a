"""An owner's icon, and the other files beside it."""

import pytest

from support.graphs import site_of, write_links
from support.servers import serve
from wholinks_build import build_site

LINKS = {("a.org", "b.org")}
# The logo as the screen shows it: its size, and the colour near its far corner.
LOGO = """async (bytes) => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return [picture.width, ...canvas.getImageData(20, 20, 1, 1).data.slice(0, 3)];
}"""
CORNER = 'x="256" y="256" width="256" height="256"'


@pytest.mark.browser
@pytest.mark.parametrize(
    "icon",
    [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 512 512"><rect {CORNER} style="fill:#f00"/></svg>',
        f'<svg width="512" height="512"><style>rect {{ fill: #f00 }}</style><rect {CORNER}/></svg>',
    ],
    ids=["style attribute", "512 px wide"],
)
def test_an_own_icon_keeps_its_colours_at_the_logos_size(fresh, tmp_path, icon):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "icon.svg").write_text(icon)
    with serve(site_of(LINKS, tmp_path, templates=tmp_path / "own")) as host:
        fresh.goto(f"{host.url}index.html")
        width, *colour = fresh.evaluate(LOGO, list(fresh.locator(".brand > :first-child").screenshot()))
    assert (width in (26, 27), colour) == (True, [255, 0, 0])


def test_files_that_are_not_templates_are_named_as_ignored(tmp_path):
    own = tmp_path / "own"
    own.mkdir()
    for name, text in {"footer.html": '{% include "part.html" %}', "part.html": "", "logo.png": "", ".hid": ""}.items():
        (own / name).write_text(text)
    summary = build_site(write_links(tmp_path / "links.tsv", LINKS), tmp_path / "site", templates=own)
    assert "Ignored in the templates' folder: 'logo.png'. " in str(summary)
