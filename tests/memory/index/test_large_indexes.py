"""Finding by meaning among so many vectors that only some are compared in full."""

import numpy as np
import pytest

from memory.index.embeddings.vectors import SIFTED_FROM, Embedding, Vectors
from memory.index.rows import COLUMNS, Rows

COUNT = SIFTED_FROM + 5000
PLANTED = np.arange(0, COUNT, 1000)


@pytest.mark.parametrize("dimensions", [40, 130])
def test_the_nearest_are_found_among_the_allowed_that_have_a_vector(tmp_path, dimensions):
    values = np.random.default_rng(0).standard_normal((COUNT + 1, dimensions), np.float32)
    query, values = values[0], values[1:]
    values[PLANTED] += 4 * query
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    columns = {name: np.ones(COUNT, kind) for name, kind in COLUMNS.items()}
    columns["digest"] = np.arange(1, COUNT + 1, dtype=np.uint64)
    vectors = Vectors(tmp_path / "model.vectors", Rows(columns))
    waiting, closed = PLANTED[:1], PLANTED[1::2]
    vectors.add(columns["digest"][1:].tolist(), list(map(Embedding, values[1:])))
    allowed = ~np.isin(np.arange(COUNT), closed)
    found = set(vectors.find_nearest(query, allowed, 300).tolist())
    assert len(found) == 300
    assert found & set(PLANTED) == set(PLANTED) - {*waiting, *closed}
