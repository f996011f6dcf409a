"""The commands that put a site on a host, and check it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from wholinks.commands.terminal import tell
from wholinks.drivers.driver import collector_paused
from wholinks.errors import DataError
from wholinks.wording import printable
from wholinks_build.cli.options import config_option, no_drop_option, no_filters, site_argument
lazy from wholinks_build.hosting.bucket import Bucket
lazy from wholinks_build.hosting.publish import publish as publish_site
lazy from wholinks_build.hosting.serve import serve as serve_site
lazy from wholinks_build.hosting.verify import verify as verify_site
lazy from wholinks_build.project.config import Project


@click.command()
@site_argument
def verify(site: str) -> int:
    """Check every byte of a folder or ZIP, or how a URL's host serves the site.

    Each finding comes with its fix. Errors give status 3; warnings alone give 0.

    Example: wholinks verify https://example.org/links/
    """
    with collector_paused():
        report = verify_site(site)
    click.echo(printable(str(report)))
    return DataError.status if report.errors else 0


@click.command()
@click.argument("output", required=False, metavar="[SITE]")
@click.argument("bucket", required=False, metavar="[BUCKET_URL]")
@config_option
@click.option("--endpoint", metavar="URL", help="The server, for R2 and other S3-compatible storage.")
@click.option("--dry-run", is_flag=True, help="List what would be uploaded and deleted, and change nothing.")
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Remove all but the newest N releases.")
@click.option(
    "--drop",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Withhold the listed sites from every release.",
)
@no_drop_option
@click.option("--templates", metavar="FOLDER", help="Those that the site was built with, if on another machine.")
@no_filters
def publish(config: Path | None, **options: Any) -> int:
    """Upload a site to S3-compatible storage.

    Releases that only the bucket has are kept, and so is every file that wholinks did not write. Credentials come from
    the AWS_* variables or a profile in ~/.aws. If it is stopped, the published site still answers and the same command
    goes on.

    Without a BUCKET_URL, or with --config, the project's file gives what is left out here.

    Example: wholinks publish my-site s3://my-bucket/links --keep 12
    """
    if config or not options["bucket"]:
        options = Project.read(config, "Give a SITE and a BUCKET_URL").for_publish(options)
    site, bucket = Path(options.pop("output")), Bucket(options.pop("bucket"), options.pop("endpoint", None))
    published = publish_site(site, bucket, **options)
    if published.dry_run:
        for action, names in (("upload", published.uploaded), ("delete", published.deleted)):
            for name in names:
                click.echo(printable(f"{action} {name}"))
    tell(str(published))
    if published.dry_run:
        return 0
    url = published.manifest["data_url"] or published.manifest["base_url"]
    if not url:
        tell("Next: wholinks verify URL. Build with --base-url, and each publish does that itself.")
        return 0
    try:
        report = verify_site(url, published.manifest)
    except DataError as error:
        raise DataError(f"The upload is whole, but the site's URL does not serve it. Is it public? {error}") from None
    tell(str(report))
    return DataError.status if report.errors else 0


@click.command()
@click.argument("site", type=click.Path(path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="0 takes any.  [default: 8000, or any if that is taken]"
)
def serve(site: Path, port: int | None) -> None:
    """Preview a site on 127.0.0.1. Prints its URL.

    Example: wholinks serve my-site
    """

    def announce(url: str) -> None:
        click.echo(url)
        tell("Serving. Ctrl-C stops.")

    with suppress(KeyboardInterrupt):
        serve_site(site, port, announce)


COMMANDS = (serve, verify, publish)
