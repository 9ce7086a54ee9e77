"""`edge-motion events`"""

from pathlib import Path

import click


@click.command("events")
@click.option(
    "--state-dir",
    type=click.Path(path_type=Path),
    help="The daemon's state folder. The default is yours if it has a journal, else the service's.",
)
@click.option("--camera", metavar="NAME", help="Only this camera's events.")
@click.option("--last", metavar="N", type=click.IntRange(1, 10**9), help="Only the latest N.")
@click.option("--json", "as_json", is_flag=True, help="A line of JSON for each event.")
@click.option("--csv", "as_csv", is_flag=True, help="A table for a spreadsheet.")
def command(
    state_dir: Path | None, camera: str | None, last: int | None, as_json: bool, as_csv: bool
) -> None:
    """List or export the events in the journal, oldest first."""
    import sys

    from edge.outputs import listing

    if as_json and as_csv:
        raise click.UsageError("choose --json or --csv, not both")
    write = listing.write_json if as_json else listing.write_csv if as_csv else listing.write_table
    with listing.stored_events(state_dir, camera, last) as events:
        write(events, sys.stdout)
