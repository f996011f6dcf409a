"""A folder in S3-compatible storage. Every failure is put in our own words, which never hold a credential."""

import hashlib
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import botocore.session
from botocore import exceptions
from botocore.config import Config

from wholinks.errors import DataError, InputError, WholinksError, quoted

CONNECTIONS = 16

_CREDENTIALS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile of ~/.aws with AWS_PROFILE."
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
        upload = {
            "Bucket": self._name,
            "Key": self._prefix + name,
            "Body": content,
            "ContentType": content_type,
            "CacheControl": caching,
            "ContentMD5": b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode(),
        }
        with self._explained("write", name):
            try:
                self._client.put_object(**upload, **condition)
            except exceptions.ClientError as error:
                if not condition or error.response["Error"].get("Code") != "NotImplemented":
                    raise
                self._client.put_object(**upload)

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
                if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                    return OvertakenError(self.url)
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
