"""What a message of the labels topic does, and what a label does once it has met its event."""

from streamnb.consumers.errors import BAD_MESSAGE
from streamnb.consumers.labels.join import Outcomes
from streamnb.consumers.partition.messages import (
    DecodedBatch,
    decode_json,
    encode_json,
    id_of,
    join_id,
    label_in,
)
from streamnb.consumers.partition.outbox import Outbox
from streamnb.consumers.settings import Settings
from streamnb.consumers.state.replica import Replica, disown
from streamnb.consumers.state.schema import Event, Example, Label

LABEL_BYTES = 50  # about what one takes in the join topic


def send_to_join(batch: DecodedBatch, replica: Replica, settings: Settings, out: Outbox) -> None:
    labels, scorer, partition = [], replica.scorer, batch.tp[1]
    for index, text in enumerate(batch.texts):
        try:
            message = decode_json(text)
            value = label_in(message, settings.target)
            if scorer.allowed and scorer.label(value) not in scorer.allowed:
                raise ValueError(f"the label {value!r} is not one of `classes`")
            if (id := id_of(message, settings.id, batch.keys[index])) is None:
                raise ValueError("the label has no key or id by which to find its event")
        except BAD_MESSAGE as error:
            batch.reject(index, out, "invalid-label", error)
            continue
        labels.append(Label(join_id(id), value, partition, batch.offsets[index]))
    out.join(labels, LABEL_BYTES * len(labels))


def learn_matches(outcomes: Outcomes, replica: Replica, settings: Settings, out: Outbox) -> None:
    out.counts.add(outcomes.counts)
    examples, spelled, counts = [], replica.scorer.label, out.counts
    learned = 0
    for slot, label in outcomes.matches:
        event: Event = slot.event  # type: ignore[assignment]
        name = spelled(label.value if label else slot.default_label)
        example = Example(event.text, name, event.probabilities, event.context)
        try:
            if slot.model != replica.state.model:
                disown(example)
            if replica.admits(name, always=label is None):
                served = replica.learn(example, replica.spelled(slot.numbering))
                if served is not None:
                    example.probabilities, example.context = served, served.dump()
                examples.append(replica.abridged(example))
            else:
                out.postpone(replica.postpone(example, always=label is None))
        except BAD_MESSAGE as error:
            counts.unlabelled += 1
            if label:
                tp, value = (settings.labels_topic or "", label.partition), encode_json(label.value)
                out.dead_letter(tp, label.offset, label.id, value, "invalid-label", error)
            continue
        if example.held:
            counts.labels["held"] += 1
        elif label:
            learned += 1
        else:
            counts.defaulted += 1
    counts.labels[settings.outcome] += learned
    out.share(examples)
