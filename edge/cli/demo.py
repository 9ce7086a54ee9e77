import sys

import click


@click.command("demo")
@click.option("--source", metavar="S", help="Your own clip or camera, in place of the scene.")
@click.option("--web", is_flag=True, help="Keep running, with the set-up page.")
def command(source: str | None, web: bool) -> None:
    """Run the daemon on a generated scene, with its own broker."""
    from edge.demo.show import run_demo

    sys.exit(run_demo(source, web, click.echo))
