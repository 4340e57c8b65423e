import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamnb.consumers import Refusal
from streamnb.consumers.errors import Damaged
from streamnb.consumers.state import changelog
from streamnb.migrations import FORMAT_VERSION


@given(st.lists(st.binary(min_size=1, max_size=20), min_size=1))
def test_a_blob_stays_whole_until_the_head_of_the_next_is_written(blobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(changelog, "PIECE_BYTES", 4)
        writer = changelog.Changelog()
        topic, current = writer.write(b"first"), b"first"
        for blob in blobs:
            for key, value in writer.write(blob).items():
                assert changelog.assemble(topic).blobs == [current]
                topic[key] = value
            assert changelog.assemble(topic).blobs == [current := blob]
            writer = changelog.Changelog(changelog.assemble(topic).head)


@pytest.mark.parametrize("key", [b"a0", b"a1", b"a2", b"head"])
@pytest.mark.parametrize("value", [None, b"", b".other", b"[" * 100_000])
def test_a_missing_or_changed_message_is_noticed(key, value):
    topic = changelog.Changelog().write(bytes(2 * changelog.PIECE_BYTES + 1))
    with pytest.raises(Damaged):
        changelog.assemble(topic | {key: value})


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(Refusal, match="upgrade streamnb"):
        changelog.assemble({b"head": json.dumps({"format": FORMAT_VERSION + 1}).encode()})
