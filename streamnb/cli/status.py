"""streamnb status"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from streamnb.cli.logs import showing_logs
from streamnb.cli.options.kafka import ConnectionFlags
from streamnb.cli.outputs import check_outputs
from streamnb.cli.terminal import counted, say, say_json, say_table
from streamnb.consumers.settings import Group


def status(
    *,
    connection: ConnectionFlags,
    group: Group,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a report that opens offline.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show how a consumer group is doing, while it runs or after."""
    from streamnb.cli.summary import print_measures, rate
    from streamnb.consumers import group_status

    check_outputs({"--report": report}, {})
    with showing_logs("text"):
        found = group_status(group=group, report=report, **connection.keywords())
    if as_json:
        say_json(found)
        return
    say_table(_facts(found), "<<")
    print_measures(found)
    if found["labelled"]:
        recent, baselines = found["recent"], found["recent"]["baselines"]
        say()
        say(
            f"Over about the last thousand labels, accuracy is {rate(recent['accuracy'])}, and "
            f"the baselines have {rate(baselines['majority'])} and {rate(baselines['no_change'])}."
        )
    say()
    say(counted(len(found["incidents"]), "open incident"))
    for incident in found["incidents"]:
        say(f"  {incident['incident']}. {incident['message']}")


def _facts(found: dict[str, Any]) -> list[tuple[str, str]]:
    from streamnb.consumers import Counts

    hosts = ", ".join(dict.fromkeys(found["hosts"]))
    since = f", since {found['model_since']}" if found["model_since"] else ""
    waiting = counted(found["waiting"], "event"), counted(found["waiting_labels"], "label")
    return [
        ("workers", f"{found['workers']} on {hosts}" if hosts else "none: the group is stopped"),
        ("last commit", found["last_commit"] or "not known"),
        ("model", found["model_id"] + since),
        ("history", f"since {found['history_since']}" if found["history_since"] else "none yet"),
        ("lag", ", ".join(f"{lag:,} in {topic}" for topic, lag in found["lag_by_topic"].items())),
        ("waiting", " and ".join(waiting)),
        ("totals", str(Counts(**found["totals"]))),
        ("lost", counted(found["lost_labels"], "label")),
    ]
