"""Other people's servers, found on PATH and bound to 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import botocore.session
from botocore.exceptions import BotoCoreError, ClientError

from support.servers import free_ports

KEY, SECRET = "TESTKEY0123456789", "test-secret-0123456789abcdef"


def _program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH. Install it, or leave these tests out with -m 'not servers'."
    return path


@contextmanager
def _running(command, port, scratch):
    log = scratch / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=scratch, env={"HOME": str(scratch)})
    try:
        while True:
            assert process.poll() is None, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.kill()
        process.wait()


def http_server(folder, scratch):
    (port,) = free_ports(1)
    return _running([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, str(port)], port, scratch)


def nginx(folder, scratch):
    """With the types and the gzip of a stock install."""
    (port,) = free_ports(1)
    program = _program("nginx")
    types = next(
        path
        for path in (Path(program).parent.parent / "etc/nginx/mime.types", Path("/etc/nginx/mime.types"))
        if path.exists()
    )
    places = "".join(f"{kind}_temp_path {scratch};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    # Started as root, it looks up the group `nobody`, which Debian lacks.
    user = "user root root;" if os.geteuid() == 0 else ""
    (scratch / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid {scratch}/pid; error_log stderr; events {{}}"
        f"http {{ include {types}; default_type application/octet-stream; sendfile on; gzip on; access_log off;"
        f"{places} server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
    )
    return _running([program, "-e", "stderr", "-c", scratch / "nginx.conf"], port, scratch)


def caddy(folder, scratch):
    (port,) = free_ports(1)
    (scratch / "Caddyfile").write_text(
        f"{{\nadmin off\nauto_https off\n}}\n"
        f"http://127.0.0.1:{port} {{\nbind 127.0.0.1\nroot * {folder}\nencode zstd gzip\nfile_server\n}}\n"
    )
    return _running([_program("caddy"), "run", "--config", scratch / "Caddyfile"], port, scratch)


@contextmanager
def seaweedfs(scratch):
    """Gives its URL and a client. Anyone may read the bucket `sites`, and KEY may do anything."""
    services = [f"-{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(services))
    owner = {"name": "owner", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    identities = [
        {**owner, "actions": ["Admin", "Read", "List", "Write"]},
        {"name": "anonymous", "actions": ["Read:sites"]},
    ]
    (scratch / "s3.json").write_text(json.dumps({"identities": identities}))
    command = [
        *(_program("weed"), "server", "-s3", f"-dir={scratch}", "-s3.config=s3.json"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.iam=false", "-s3.port.iceberg=0"),
        *("-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"{service}={port}" for service, port in zip(services, ports, strict=True)),
    ]
    with ExitStack() as stack:
        # It puts these in /tmp whatever it is told.
        for service, port in zip(services[1::2], ports[1::2], strict=True):
            stack.callback(Path(f"/tmp/seaweedfs{service.split('.')[0]}-grpc-{port}.sock").unlink, missing_ok=True)
        url = stack.enter_context(_running(command, ports[0], scratch))
        client = botocore.session.get_session().create_client(
            "s3", "us-east-1", endpoint_url=url, aws_access_key_id=KEY, aws_secret_access_key=SECRET
        )
        for tries_left in reversed(range(100)):
            try:
                if not client.list_buckets()["Buckets"]:
                    client.create_bucket(Bucket="sites")
                client.put_object(Bucket="sites", Key="ready", Body=bytes(4096))
                break
            except BotoCoreError, ClientError:
                if not tries_left:
                    raise
                time.sleep(0.1)
        yield url, client
