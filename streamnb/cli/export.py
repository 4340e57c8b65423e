"""streamnb export"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from streamnb.cli.logs import showing_logs
from streamnb.cli.options.kafka import ConnectionFlags
from streamnb.cli.outputs import check_outputs
from streamnb.cli.terminal import counted, say
from streamnb.consumers.settings import Group


def export(
    *,
    connection: ConnectionFlags,
    group: Group,
    save: Annotated[Path, Option(metavar="MODEL", help="The file to write.")],
    as_of: Annotated[
        str | None,
        Option(metavar="TIME", help="The model as it stood then, or so long ago, as in 2h."),
    ] = None,
    partition: Annotated[
        int | None, Option(metavar="N", help="The model that a partition had in format 1.")
    ] = None,
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Leave out what is damaged.")
    ] = False,
) -> None:
    """Save what a consumer group has learned, while it runs or after."""
    from streamnb.consumers import export_model
    from streamnb.consumers.export import unix_time
    from streamnb.scoring.time import iso_time
    from streamnb.storage import model_files

    check_outputs({"--save": save}, {})
    time = None if as_of is None else unix_time(as_of)
    options: dict[str, Any] = {"as_of": time, "partition": partition, "skip_damaged": skip_damaged}
    with showing_logs("text"):
        model = export_model(group=group, **options | connection.keywords())
    model_files.save(model, save)
    counts = model.class_counts
    labels = counted(round(sum(counts.values())), "label")
    labels += " by weight, under its half-life" if model.half_life else ""
    when = "" if time is None else f", as of {iso_time(time)}"
    say(f"saved {save}: {counted(len(counts), 'class')}, {labels}{when}")
