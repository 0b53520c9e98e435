import pytest

from tests.server.client import serving
from willviz.server.config import ServerConfig
from willviz.server.request_log import RequestLog


@pytest.fixture(scope="module")
def shared_client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WILLVIZ_HOME", str(tmp_path_factory.mktemp("home")))
        with serving() as client:
            client.listener.loaded.result()
            patch.undo()
            yield client


@pytest.fixture
def client(shared_client):
    """A client of the fake engine's server, which has an empty log and the usual choices."""
    shared_client.listener.config = ServerConfig(0)
    shared_client.listener.queue.log = RequestLog()
    return shared_client


@pytest.fixture(params=["ask", "streamed"])
def complete(request, client):
    """Gives a request's only choice, plain or streamed: the two must agree."""
    return lambda *texts, **options: getattr(client, request.param)(*texts, **options).choices[0]
