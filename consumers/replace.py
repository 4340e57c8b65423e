"""Giving a group another model, whether or not its workers are running."""

import time
from contextlib import closing
from typing import Any

from streamnb.consumers.clients.base import REQUEST_SECONDS
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.runtime.budget import FIRST_BYTES
from streamnb.consumers.runtime.given import checked_scorer
from streamnb.consumers.runtime.visit import Unopened, visiting
from streamnb.consumers.state import schema
from streamnb.consumers.state.changelog import PIECE_BYTES
from streamnb.consumers.state.keys import Keys
from streamnb.consumers.state.options import scoring_in
from streamnb.consumers.state.replica import Replica, packed
from streamnb.consumers.state.schema import Options, Piece
from streamnb.models.base import BayesClassifier
from streamnb.scorer import Scorer
from streamnb.scoring.time import declare_kinds
from streamnb.storage import codecs, model_files

PIECES_A_COMMIT = FIRST_BYTES // PIECE_BYTES  # few enough to commit in time under a quota
SHOWN_NAMES = 4


def replace_model(
    model: Any, *, group: str, codec: codecs.Codec | None = None, **connection: Any
) -> str:
    """Makes a copy of the model the group's, at one point of its log, and gives its `model_id`.

    The offsets and the waiting events stay. The other keywords are those of `Connection`.
    """
    with visiting(group, connection) as visit:
        replica = visit.replica(Unopened())
        if not (replica and replica.state.options):
            raise visit.no_state()
        scorer = _checked(model, codec, replica, replica.state.options)
        data, now, keys = packed(scorer, codec), time.time(), Keys()
        parts = [data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES)]
        pieces = [Piece(now, index, len(parts), part) for index, part in enumerate(parts)]
        # The id shuts out a rival, and the pieces count for nothing until the last has come.
        with closing(visit.client.writer(f"{group}-replace", REQUEST_SECONDS)) as writer:
            for start in range(0, len(pieces), PIECES_A_COMMIT):
                values = list(map(schema.encode, pieces[start : start + PIECES_A_COMMIT]))
                writer.begin()
                writer.send(*visit.topics.log, [keys.take() for _ in values], values)
                writer.flush()
                writer.commit()
        replica = visit.replica(Unopened())
    if not replica or replica.state.model_since != now:
        raise Outage("the model was sent, but the group doesn't show it yet: look at its status")
    return replica.model_id


def _checked(model: Any, codec: codecs.Codec | None, group: Replica, options: Options) -> Scorer:
    """Whatever the workers would refuse must be refused here, or it would stop them all."""
    if group.state.outputs:
        raise Refusal(f"the group watches {group.state.outputs}: it has no model to replace")
    scoring, target = scoring_in(options), group.state.setup.target
    if model is None or (not model_files.is_own(model) and not options.has_codec):
        raise Refusal(
            f"the group's workers have no `codec`, so they can't open a {type(model).__name__}"
        )
    # A field that the group ignores may give the label away, so its kinds are carried over.
    kinds = group.scorer.declared_kinds
    scoring["kinds"] = None if isinstance(model, BayesClassifier) else kinds
    if target in getattr(model, "features_", ()):
        raise Refusal(f"{target!r} is the group's target, so it can't be a feature of the model")
    try:
        scorer = checked_scorer(model, target, scoring, codec)
    except (TypeError, ValueError) as error:
        raise Refusal(f"the model doesn't suit the group's workers: {error}") from error
    _check_stream(scorer, group.scorer)
    declare_kinds(scorer.model, kinds)
    return scorer


def _check_stream(new: Scorer, old: Scorer) -> None:
    """Refuses a model that has learned another stream than the group's."""
    labels = [*old.metrics.labels.items, *old.class_weights()]
    features = [list(getattr(scorer.model, "features_", ())) for scorer in (new, old)]
    pairs = {
        "classes": (list(new.class_weights()), list(map(new.label, labels))),
        "features": features,
    }
    for what, (theirs, ours) in pairs.items():
        if theirs and ours and not set(theirs) & set(ours):
            raise Refusal(
                f"the model has none of the group's {what}: it has such as {theirs[:SHOWN_NAMES]}, "
                f"and the group {list(dict.fromkeys(ours))[:SHOWN_NAMES]}"
            )
