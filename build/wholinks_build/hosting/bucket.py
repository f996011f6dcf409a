"""A folder in S3-compatible storage. Every failure is put in our own words, which never hold a credential."""

import hashlib
import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import botocore.session
from botocore import exceptions
from botocore.config import Config

from wholinks.errors import DataError, InputError, WholinksError, quoted

CONNECTIONS = 16

_CREDENTIALS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile of ~/.aws with AWS_PROFILE."
_CONFLICT = "ConditionalRequestConflict"
_SECONDS_BETWEEN_WRITES, _TRIES_WHEN_LIMITED = 1.1, 5
_WRONG_CALLS = {
    "NoSuchBucket": "there is no such bucket. Create it first, or check its name and --endpoint.",
    "InvalidAccessKeyId": "the credentials are wrong: the access key is not known there. Check --endpoint too.",
    "SignatureDoesNotMatch": "the credentials are wrong: the secret key does not match the access key.",
    "Unauthorized": "the credentials are wrong.",
    "InvalidToken": "the credentials are wrong: the session token is not valid.",
    "ExpiredToken": "the credentials have expired.",
    "AccessDenied": "access is denied. The credentials must allow listing, reading, writing and deleting objects.",
    "RequestTimeTooSkewed": "this machine's clock is wrong.",
    "AuthorizationHeaderMalformed": "the credentials are malformed, or the bucket is not in AWS_DEFAULT_REGION.",
}


class Stored(NamedTuple):
    size: int
    etag: str

    def holds(self, content: bytes) -> bool:
        """Where the tag is not an MD5, as with some encryption, this says no and the file is sent again."""
        return self.etag.strip('"') == hashlib.md5(content, usedforsecurity=False).hexdigest()


class OvertakenError(DataError):
    def __init__(self, url: str) -> None:
        super().__init__(f"Another publish changed {url} meanwhile, and its site stands. Run this one again.")


class Bucket:
    def __init__(self, url: str, endpoint: str | None = None) -> None:
        # Neither URL is repeated in these messages, since it may hold a password.
        found = re.fullmatch(r"s3://([\w.-]{3,255})((?:/(?!\.\.?(?:/|$))[^\s/?#@\\]+)*)/?", url)
        if found is None:
            raise InputError("Write the bucket as s3://BUCKET or s3://BUCKET/FOLDER. Give its server with --endpoint.")
        if endpoint is not None and not re.fullmatch(r"https?://[^\s/?#@\\]+(/[^\s?#@]*)?", endpoint):
            raise InputError("--endpoint takes a plain http or https URL, without a password or a query.")
        self._name, self._prefix = found[1], f"{found[2]}/"[1:]
        self.url = f"s3://{self._name}/{self._prefix}"
        with self._explained("open"):
            self._client = _client(endpoint)

    def listing(self) -> dict[str, Stored]:
        with self._explained("list"):
            pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=self._prefix)
            return {
                entry["Key"].removeprefix(self._prefix): Stored(entry["Size"], entry.get("ETag", ""))
                for page in pages
                for entry in page.get("Contents", ())
            }

    def get(self, name: str, offset: int = 0, length: int | None = None) -> tuple[bytes, str] | None:
        """The bytes and the ETag of a file, if it is there."""
        span = {} if length is None else {"Range": f"bytes={offset}-{offset + length - 1}"}
        with self._explained("read", name):
            try:
                reply = self._client.get_object(Bucket=self._name, Key=self._prefix + name, **span)
            except self._client.exceptions.NoSuchKey:
                return None
            return reply["Body"].read(), reply["ETag"]

    def put(self, name: str, content: bytes, content_type: str, caching: str, **condition: str) -> None:
        """`condition` is `IfMatch` or `IfNoneMatch`. Servers that know neither write without it."""
        write = partial(
            self._client.put_object,
            Bucket=self._name,
            Key=self._prefix + name,
            Body=content,
            ContentType=content_type,
            CacheControl=caching,
            ContentMD5=b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode(),
        )
        with self._explained("write", name):
            if not condition:
                write()
                return
            for spelling in _spellings(condition):
                code = _refusal(write, spelling)
                if code is None:
                    return
                found = self.get(name)
                if found and found[0] == content:
                    return  # The write landed and its reply was lost, so the client's next try was refused.
                etag = found[1] if found else None
                if etag != condition.get("IfMatch") or code == _CONFLICT:
                    raise OvertakenError(self.url)
        raise DataError(
            f"Cannot write {self.url}{name}: the server says that it has changed, and it has not. "
            "Its conditional writes do not work as those of S3."
        )

    def delete(self, name: str) -> None:
        with self._explained("delete", name):
            self._client.delete_object(Bucket=self._name, Key=self._prefix + name)

    @contextmanager
    def _explained(self, action: str, name: str = "") -> Iterator[None]:
        try:
            yield
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise self._failure(error, f"Cannot {action} {self.url}{name}") from None

    def _failure(self, error: Exception, what: str) -> WholinksError:
        """A server's own text, and the client's for a malformed header, can quote the keys."""
        again = "The published site still answers, and the same command goes on from here."
        match error:
            case exceptions.ClientError():
                code = error.response.get("Error", {}).get("Code", "")
                if code in _WRONG_CALLS:
                    return InputError(f"{what}: {_WRONG_CALLS[code]}")
                status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
                return DataError(f"{what}: the server answered with status {status}, {quoted(code, 40)}. {again}")
            case exceptions.NoCredentialsError() | exceptions.PartialCredentialsError():
                return InputError(f"{what}: there are no credentials, or only half. {_CREDENTIALS}")
            case exceptions.ProfileNotFound() | exceptions.ConfigParseError() | exceptions.InvalidRegionError():
                return InputError(f"{what}: {error}.")
            case exceptions.SSLError():
                return DataError(f"{what}: the server's certificate is not trusted. AWS_CA_BUNDLE names others.")
            case exceptions.ConnectionError():
                return DataError(f"{what}: there is no connection to the server. {again}")
            case exceptions.HTTPClientError() | exceptions.IncompleteReadError():
                return DataError(f"{what}: the connection was lost. {again}")
        return InputError(
            f"{what}: the credentials or settings cannot be used ({type(error).__name__}). {_CREDENTIALS}"
        )


def _spellings(condition: dict[str, str]) -> list[dict[str, str]]:
    """R2 needs the quotes around an ETag. Ceph and DigitalOcean Spaces match it only without them."""
    if "IfMatch" not in condition:
        return [condition]
    return [condition, {"IfMatch": condition["IfMatch"].strip('"')}]


def _refusal(write: Callable[..., object], condition: dict[str, str]) -> str | None:
    """Writes, or gives the code with which the server refused the condition."""
    try:
        write(**condition)
    except exceptions.ClientError as error:
        code = error.response["Error"].get("Code", "")
        if code == _CONFLICT or error.response["ResponseMetadata"]["HTTPStatusCode"] == 412:
            return code
        if code != "NotImplemented":
            raise
        write()
    return None


def _wait_when_limited(response: Any, attempts: int, **_: object) -> float | None:
    """R2 takes one write a second to a key and answers 429 to more, which botocore does not wait for."""
    is_limited = response is not None and response[0].status_code == 429
    return _SECONDS_BETWEEN_WRITES if is_limited and attempts < _TRIES_WHEN_LIMITED else None


def _client(endpoint: str | None) -> Any:
    session = botocore.session.get_session()
    # Off a cloud machine, asking the metadata address is a wait and a request to a stranger.
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    credentials = session.get_credentials()
    if credentials is None:
        raise exceptions.NoCredentialsError
    keys = credentials.get_frozen_credentials()
    if not all(re.fullmatch(r"[!-~]*", key or "") for key in (keys.access_key, keys.secret_key, keys.token)):
        raise InputError(f"The credentials are wrong: they hold a space, a line break or the like. {_CREDENTIALS}")
    session.get_component("event_emitter").register_first("needs-retry.s3.PutObject", _wait_when_limited)
    config = Config(
        max_pool_connections=CONNECTIONS,
        connect_timeout=10,
        read_timeout=30,
        retries={"mode": "standard"},
        # Several S3-compatible servers refuse the newer checksums. Each upload carries its MD5.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        return session.create_client("s3", os.environ.get("AWS_REGION") or None, endpoint_url=endpoint, config=config)
    except ValueError:
        raise InputError("The endpoint is not a valid URL. Check --endpoint and AWS_ENDPOINT_URL.") from None
