"""Where a runner can install this wholinks from. Its name alone will not do, since anyone could register that."""

import json
import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from wholinks.errors import InputError
from wholinks_build.project.keys import holds_credentials


def own_requirement() -> str | None:
    record = distribution("wholinks").read_text("direct_url.json")
    return requirement_from(record) if record else None


def requirement_from(direct_url: str) -> str | None:
    """From the record that an installer keeps (PEP 610), pinned to its commit or checksum."""
    record = json.loads(direct_url)
    url, vcs = record["url"], record.get("vcs_info")
    if url.startswith("file:"):
        return _of_clone(Path.from_uri(url), vcs["commit_id"] if vcs else "HEAD")
    if not (public := _public(url)):
        return None
    if vcs:
        return f"wholinks @ {vcs['vcs']}+{public}@{vcs['commit_id']}"
    checksum = record.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"wholinks @ {public}#sha256={checksum}" if checksum else f"wholinks @ {public}"


def _of_clone(folder: Path, commit: str) -> str | None:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", folder, *arguments], text=True, stderr=subprocess.DEVNULL).strip()

    # Without this, git would answer for a repository that the folder merely lies in.
    if not (folder / ".git").exists():
        return None
    try:
        public = _public(git("config", "remote.origin.url"))
        return public and f"wholinks @ git+{public}@{git('rev-parse', commit)}"
    except OSError, subprocess.CalledProcessError:
        return None


def _public(url: str) -> str | None:
    """Without credentials, and by HTTPS in the place of SSH, for which a runner has no key."""
    parts = urlsplit(re.sub(r"^[\w.-]+@([\w.-]+):", r"ssh://\1/", url))
    if parts.scheme not in ("https", "ssh") or parts.query or not parts.hostname:
        return None
    host = parts.hostname if parts.scheme == "ssh" else parts.netloc.rpartition("@")[2]
    return f"https://{host}{parts.path}"


def require_installable(requirement: str) -> None:
    if holds_credentials(requirement):
        raise InputError("--install has a URL with credentials, and the workflow is public. Give one without.")
    if re.match(r"(.*@\s*)?(\w+\+)?file:|[/~]|\.\./|[A-Za-z]:[\\/]", requirement):
        raise InputError("--install names a place on this machine. Give a URL, or a path within the repository.")
    # GitHub would evaluate ${{ }} even inside quotes.
    if not requirement.isprintable() or "${{" in requirement or not re.match(r"[\w.]", requirement):
        raise InputError("--install takes one requirement for pip, such as 'wholinks @ git+https://HOST/PATH@COMMIT'.")
