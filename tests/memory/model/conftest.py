import pytest

from memory.model import Model, ModelSettings


@pytest.fixture
def connect(model_server):
    """Make a model that talks to the stand-in, with some settings changed."""

    def connect(**changes):
        values = model_server.env | changes
        return Model(ModelSettings.read(lambda name: values.get(name, "")))

    return connect


@pytest.fixture
def model(connect):
    return connect()
