import pytest

from willviz.engine.llama.model import load


@pytest.fixture(scope="session")
def engine(model_path):
    with load(model_path, 512) as engine:
        yield engine
