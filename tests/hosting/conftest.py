import os
import shutil
import uuid

import pytest

from hosting import real_servers
from hosting.versions import NEW, OLD
from support.graphs import site_of
from support.servers import serve


@pytest.fixture(scope="package")
def old_site(tmp_path_factory):
    return site_of(OLD, tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="package")
def new_site(tmp_path_factory):
    return site_of(NEW, tmp_path_factory.mktemp("new"))


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    with real_servers.seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="package", autouse=True)
def _s3_server_begins_early(request):
    """SeaweedFS holds up writes in its first 15 seconds, which other tests can use."""
    if shutil.which("weed") and any("storage" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("s3_server")


@pytest.fixture
def metadata_service(monkeypatch, tmp_path):
    """Clears the machine's own AWS settings, and stands in for the address that cloud machines ask for keys."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        (tmp_path / name).touch()
        monkeypatch.setenv(name, str(tmp_path / name))
    with serve(tmp_path / "nothing") as host:
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", host.url)
        yield host


class Storage:
    """A folder of its own in the test bucket, seen through a client that is not ours."""

    def __init__(self, endpoint, client):
        self.endpoint, self._client, self._prefix = endpoint, client, f"{uuid.uuid4().hex}/"
        self.url = f"s3://sites/{self._prefix}"
        self.public = f"{endpoint}sites/{self._prefix}"

    def names(self):
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket="sites", Prefix=self._prefix)
        keys = {entry["Key"].removeprefix(self._prefix) for page in pages for entry in page.get("Contents", ())}
        return {key for key in keys if not key.endswith("/")}

    def get(self, name):
        return self._client.get_object(Bucket="sites", Key=self._prefix + name)

    def read(self, name):
        return self.get(name)["Body"].read()

    def write(self, name, content):
        self._client.put_object(Bucket="sites", Key=self._prefix + name, Body=content)


@pytest.fixture
def storage(s3_server, metadata_service, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", real_servers.KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", real_servers.SECRET)
    return Storage(*s3_server)
