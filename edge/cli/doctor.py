from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command("doctor")
@click.option("--config", "path", type=_PATH, help="Default: the service's, else config.toml.")
@click.option("--state-dir", type=_PATH, help="Where the journal is kept.")
def command(path: Path | None, state_dir: Path | None) -> None:
    """Check the cameras, the broker and the board, and say how to mend each fault."""
    from edge.checkup import service
    from edge.checkup.doctor import examine

    failed = set()
    for finding in examine(path or service.default_config(), state_dir):
        click.echo(finding)
        if finding.failed:
            failed.add(finding.subject)
    if failed:
        raise SystemExit(2 if "config" in failed else 1)
