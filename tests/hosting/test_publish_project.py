"""`publish` with its destination in a project's file."""

import pytest

from support.graphs import files_in, run


@pytest.mark.servers
def test_the_file_names_the_site_and_the_bucket(storage, old_site, tmp_path):
    (tmp_path / "wholinks.toml").write_text(
        f"output = '{old_site}'\n[publish]\nbucket = '{storage.url}'\nendpoint = '{storage.endpoint}'\n"
    )
    done = run("publish", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert storage.names() == files_in(old_site).keys()
