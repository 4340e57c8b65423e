import os
import shutil

import pytest

from streamnb.consumers.local_broker import LocalBroker
from tests.consumers.broker_stream import QUICK_BROKER, BrokerStream
from tests.consumers.marks import CLIENTS, MEMORY, cases
from tests.consumers.memory.stream import MemoryStream


@pytest.fixture(scope="session")
def java():
    """For tests that start a broker of their own."""
    if missing := [name for name in ("java", "javac", "mvn") if not shutil.which(name)]:
        reason = (
            f"a real broker needs {' and '.join(missing)}, or one named in STREAMNB_TEST_BROKERS"
        )
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture(scope="session")
def brokers(request, tmp_path_factory):
    if address := os.environ.get("STREAMNB_TEST_BROKERS"):
        yield address
        return
    request.getfixturevalue("java")
    broker = LocalBroker(tmp_path_factory.mktemp("broker"), properties=QUICK_BROKER)
    broker.start()
    yield broker.address
    broker.stop(kill=True)


@pytest.fixture(params=cases(MEMORY, *CLIENTS))
def client(request):
    return request.param


@pytest.fixture
def stream(request, client, tmp_path):
    if client == MEMORY:
        stream = MemoryStream(tmp_path)
    else:
        stream = BrokerStream(request.getfixturevalue("brokers"), client, tmp_path)
    with stream:
        yield stream
