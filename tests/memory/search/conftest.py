import pytest

from memory.index.embeddings.embedder import Embedder, EmbeddingsUnavailable
from tests.support.searching import Memory


@pytest.fixture(scope="session")
def local_model():
    model = Embedder()
    try:
        model.prepare()
    except EmbeddingsUnavailable as error:
        pytest.skip(str(error))
    return model


@pytest.fixture
def opened(tmp_path):
    return lambda embedder=None, name="home": Memory(tmp_path / name, embedder)


@pytest.fixture
def memory(opened):
    return opened()


@pytest.fixture(params=["keywords", "embeddings"])
def either(request, opened):
    return opened(request.getfixturevalue("local_model") if request.param != "keywords" else None)
