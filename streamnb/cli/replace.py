"""streamnb replace"""

from pathlib import Path
from typing import Annotated

from typer import Option

import streamnb
from streamnb.cli.logs import showing_logs
from streamnb.cli.options.kafka import ConnectionFlags
from streamnb.cli.terminal import say
from streamnb.consumers.settings import Group


def replace(
    *,
    connection: ConnectionFlags,
    group: Group,
    load: Annotated[Path, Option(metavar="MODEL", help="The saved model to switch to.")],
) -> None:
    """Switch all the workers of a consumer group to another model."""
    from streamnb.consumers import replace_model

    with showing_logs("text"):
        model_id = replace_model(streamnb.load(load), group=group, **connection.keywords())
    say(f"the model of group {group} is now {model_id}, from {load}")
