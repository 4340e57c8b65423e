"""A worker's copy of the group's model: a snapshot, and the log of examples after it. No I/O."""

import logging
import math
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import msgspec

from streamnb import NaiveBayes
from streamnb.consumers.errors import BAD_MESSAGE, Refusal
from streamnb.consumers.state import schema
from streamnb.consumers.state.classes import Classes
from streamnb.consumers.state.incidents import note_incidents
from streamnb.consumers.state.keys import parts_of
from streamnb.consumers.state.options import scoring_in
from streamnb.consumers.state.schema import Commit, Example, Numbering, Piece, Setup, Snapshot, Span
from streamnb.scorer import Scorer, Served
from streamnb.storage import container
from streamnb.storage.codecs import Codec, CodecError

COMMIT_BYTES = 100  # what a message adds to the log beyond its examples
MOST_NAMED_CLASSES = 2000  # with more, their names might not fit a message beside an event
ABANDONED_SECONDS = 3600.0  # a replacement whose last piece has not come by then
FEW_CLASSES = 8  # with more, an example keeps only the probabilities that measuring it needs

log = logging.getLogger("streamnb")
decode_json = msgspec.json.Decoder().decode


def blank_scorer(target: str, scoring: Mapping[str, Any], exact_labels: bool = False) -> Scorer:
    """One that will get the group's model, with its kinds; or none, if it watches another's."""
    if _outputs(scoring):
        return Scorer(None, target=target, exact_labels=exact_labels, **scoring)
    options: dict[str, Any] = {**scoring, "kinds": None}
    return Scorer(NaiveBayes(), target=target, exact_labels=exact_labels, **options)


def _outputs(scoring: Mapping[str, Any]) -> str:
    names = filter(scoring.get, ("probability", "prediction"))
    return " and ".join(f"`{name}` {scoring[name]!r}" for name in names)


@contextmanager
def refusing_codec_errors() -> Iterator[None]:
    try:
        yield
    except CodecError as error:
        raise Refusal(str(error)) from error


def packed(scorer: Scorer, codec: Codec | None) -> bytes:
    with refusing_codec_errors():
        return container.pack("scorer", scorer.dump(codec))


def first_snapshot(scorer: Scorer, setup: Setup, codec: Codec | None = None) -> Snapshot:
    false_alarms, exact = scorer.options.false_alarms, scorer.labels.exact
    state = Snapshot(secrets.token_bytes(8), setup, false_alarms, exact, packed(scorer, codec))
    state.outputs = _outputs(vars(scorer.options))
    return state


def disown(example: Example) -> None:
    """For one that another model served. What that one said is no measure of the present one."""
    example.probabilities, example.context = {}, b""


def numbering_of(scorer: Scorer) -> Numbering:
    labels: list[Any] = scorer.metrics.labels.items
    return labels.copy() if len(labels) <= MOST_NAMED_CLASSES else None


class Replica:
    """Every replica learns each example once: its own at once, and others' as it reads them.

    `scorer` holds the model, the metrics and the watch on the errors. Scorers of events share it.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        scoring: Mapping[str, Any] | None = None,
        codec: Codec | None = None,
    ) -> None:
        """Without `scoring`, it has the options of the snapshot's writer.

        Raises one of BAD_MESSAGE if the snapshot is invalid.
        """
        self.state = msgspec.structs.replace(snapshot, scorer=b"", held=[])
        scoring = scoring_in(snapshot.options) if scoring is None else scoring
        self._scoring = {"false_alarms": snapshot.false_alarms, **scoring}
        self._scoring |= {"id": None, "time": None, "no_learn": False, "on_drift": "alert"}
        if snapshot.outputs != _outputs(scoring):
            work = f"watches {snapshot.outputs}" if snapshot.outputs else "has a model"
            advice = "give the same again, or choose a new group" if scoring else "it has no model"
            raise Refusal(f"the group {work}: {advice}")
        self._codec = codec
        self.is_alone = True  # no other worker writes to the log
        self.unsaved_bytes = 0  # of the log, since the last snapshot
        self.last_written = 0.0
        self._open(snapshot.scorer, snapshot.held)
        if not snapshot.time:
            self._count_as_format_2()

    def _open(self, stored: bytes, held: list[Example]) -> None:
        state = self.state
        self.scorer = blank_scorer(state.setup.target, self._scoring, state.exact_labels)
        dump = container.unpack(stored, "scorer")
        with refusing_codec_errors():
            self.scorer.restore(dump, self._codec)
        self.classes = Classes(self.scorer, held)
        self._learners: dict[Setup, Scorer] = {}
        self._setup: Setup | None = None
        self.follow(state.setup, math.nan)
        with container.validating():
            self.model_name = "given" if state.outputs else f"{dump['model']['type']!s:.80}"
        self.model_id = f"{self.model_name}-{state.model}"

    def _count_as_format_2(self) -> None:
        """It kept no totals but the model's."""
        self.state.counts["labels.learned"] = self.scorer.learned

    def follow(self, setup: Setup, time: float) -> None:
        """Sets the options and the time of the examples that come next."""
        if setup != self._setup:
            if setup not in self._learners:
                learner = Scorer(
                    NaiveBayes(), target=setup.target, id=setup.id, no_learn=setup.no_learn
                )
                learner.share(self.scorer)
                self._learners[setup] = learner
            self._setup, self._learner = setup, self._learners[setup]
            self.scorer.options = replace(self.scorer.options, on_drift=setup.on_drift)
        self._learner.clock.set(time)

    def admits(self, label: Any, always: bool = False) -> bool:
        """Whether one of the worker's own examples is learned at once. If not, `postpone` it.

        What a model served names its classes by number. So where there are other workers, a new
        class goes through the log, and all take the classes in one order.
        """
        if label not in self.classes.known:
            if not (self.is_alone and (always or self.classes.admits(label))):
                return False
            self._admit(label)
        return True

    def postpone(self, example: Example, always: bool = False) -> Example:
        """Gives it as it goes into the log, from where this replica takes it as the others do."""
        example.held = not (always or self.classes.admits(example.label))
        self.classes.postponed.add(example.label)
        if not example.held:
            self.classes.coming.add(example.label)
        return self.abridged(example)

    def _admit(self, label: Any) -> None:
        if held := self.classes.admit(label):
            self._learn_shared(held, None)

    def learn(self, example: Example, numbering: Numbering) -> Served | None:
        """Raises one of BAD_MESSAGE, and changes nothing, if the model refuses it."""
        if not example.context:
            self._learner.learn(decode_json(example.text), example.label, None)
            return None
        probabilities = example.probabilities
        if not self.classes.known.issuperset(probabilities):
            # Another worker may have met the class in another case.
            probabilities = {self.scorer.label(name): p for name, p in probabilities.items()}
        served = Served(probabilities, example.context)
        self._learner.learn(decode_json(example.text), example.label, served, numbering)
        return served

    def examples_of(self, texts: list[bytes], served: list[Served]) -> list[Example]:
        """For the other replicas, the labelled ones among events that this one has learned."""
        examples = [
            Example(text, label, said.probabilities, said.dump())
            for text, said in zip(texts, served, strict=True)
            if (label := said.label) is not None
        ]
        many = len(self.classes.known) > FEW_CLASSES
        return list(map(self.abridged, examples)) if many else examples

    def abridged(self, example: Example) -> Example:
        if len(chances := example.probabilities) > FEW_CLASSES:
            needed = (
                max(chances, key=chances.__getitem__),
                example.label,
                *self.scorer.metrics.ranked,
            )
            example.probabilities = {name: chances[name] for name in needed if name in chances}
        return example

    def read(self, offset: int, key: bytes, message: Commit | Piece) -> None:
        """Takes in the next message of the log. A Piece, only while all it learned is committed."""
        if isinstance(message, Commit):
            self._read_commit(key, message)
        else:
            self._read_piece(message)
        self.state.offset = offset + 1
        writer, count = parts_of(key)
        self.state.uncovered.setdefault(writer, Span(count, count)).stop = count + 1

    def _read_commit(self, key: bytes, commit: Commit) -> None:
        state, is_ours = self.state, commit.model == self.state.model
        if key in state.ahead:
            state.ahead.remove(key)
        elif commit.examples:
            self.follow(commit.setup, commit.time)
            numbering = self.spelled(commit.numbering)
            for examples in commit.examples:
                for example in schema.decode_examples(examples):
                    if not is_ours:
                        disown(example)
                    self._take(example, numbering)
        note_positions(state.positions, commit)
        state.setup, self.last_written = commit.setup, commit.written
        state.events += commit.events
        for name, count in commit.counts.items():
            state.counts[name] = state.counts.get(name, 0) + count
        if not commit.written:
            self._count_as_format_2()
        if is_ours:
            state.alerted = max(state.alerted, commit.alerted)
        if commit.incidents:
            note_incidents(state.incidents, commit.incidents)
        if state.incoming and commit.written > state.incoming[0].written + ABANDONED_SECONDS:
            state.incoming = []
        if commit.examples or commit.positions:  # or snapshots would call for further snapshots
            self.unsaved_bytes += sum(map(len, commit.examples)) + COMMIT_BYTES

    def _read_piece(self, piece: Piece) -> None:
        state, pieces = self.state, self.state.incoming if piece.index else []
        self.unsaved_bytes += len(piece.data)
        if piece.index != len(pieces) or (pieces and pieces[0].written != piece.written):
            return
        state.incoming = pieces = [*pieces, piece]
        if len(pieces) == piece.count:
            # What the old model took ahead of the log comes after this point, so the new one's too.
            state.incoming, state.ahead, state.alerted = [], set(), -1
            state.model, state.model_since = state.model + 1, piece.written
            held = list(self.classes.held.values())
            for example in held:
                disown(example)
            self._open(b"".join(each.data for each in pieces), held)

    def spelled(self, numbering: Numbering) -> Numbering:
        """Another writer's numbering in our spelling, or None if it is our own."""
        if numbering is None or numbering == self.scorer.metrics.labels.items[: len(numbering)]:
            return None
        return list(map(self.scorer.label, numbering))

    def _take(self, example: Example, numbering: Numbering) -> None:
        classes = self.classes
        classes.postponed.discard(example.label)
        if example.label not in classes.known:
            label = example.label = self.scorer.label(example.label)
            if example.held and label not in classes.held and label not in classes.known:
                classes.hold(example)
                return
            self._admit(label)
        self._learn_shared(example, numbering)

    def _learn_shared(self, example: Example, numbering: Numbering) -> None:
        try:
            self.learn(example, numbering)
        except BAD_MESSAGE as error:
            log.warning("the model refuses an example that was taken before: %s", error)

    def snapshot(self) -> bytes:
        """Only while all that it has learned is committed."""
        self.unsaved_bytes = 0
        whole = msgspec.structs.replace(
            self.state,
            false_alarms=self.scorer.options.false_alarms,
            scorer=packed(self.scorer, self._codec),
            held=list(self.classes.held.values()),
        )
        return schema.encode(whole)


def note_positions(positions: schema.Positions, commit: Commit) -> None:
    for topic, changed in commit.positions.items():
        positions.setdefault(topic, {}).update(changed)
