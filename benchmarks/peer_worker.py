"""Chroma or mem0, run in an environment of their own and driven by JSON lines. See peers.py."""

import json
import os
import sys
import tempfile
import time
import uuid
from functools import cache
from pathlib import Path

SCRATCH = tempfile.TemporaryDirectory()
os.environ |= {
    "ANONYMIZED_TELEMETRY": "False",
    "MEM0_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "MEM0_DIR": SCRATCH.name,
    # mem0 makes a model client, which nothing here calls.
    "OPENAI_API_KEY": "unused",
    "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
}
os.environ.pop("OPENROUTER_API_KEY", None)

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
from huggingface_hub import hf_hub_download  # noqa: E402
from tokenizers import Tokenizer  # noqa: E402


class Model:
    """Rosemary's default model, in the shape that mem0 wants."""

    def __init__(self, name):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        weights = hf_hub_download(name, "onnx/model_quantized.onnx", local_files_only=True)
        self.session = onnxruntime.InferenceSession(weights, options)
        vocabulary = hf_hub_download(name, "tokenizer.json", local_files_only=True)
        settings = Tokenizer.from_file(vocabulary)
        settings.padding = None
        self.tokenizer = settings.compile()

    def embed(self, text, memory_action=None):
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        total = self.session.run(None, inputs)[0][0].sum(axis=0)
        return (total / np.linalg.norm(total)).tolist()

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


def open_chroma(model, folder):
    import chromadb

    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    settings = {"hnsw": {"space": "cosine", "num_threads": 1}}
    messages = client.create_collection("chat", embedding_function=None, configuration=settings)

    def fill(ids, texts, vectors):
        messages.add(ids=ids, documents=texts, embeddings=vectors)

    return fill, lambda text: messages.query([model.embed(text)], n_results=10)["ids"][0]


def open_mem0(model, folder):
    import spacy
    from fastembed import SparseTextEmbedding
    from mem0 import Memory
    from mem0.utils.lemmatization import lemmatize_for_bm25
    from spacy.lang.en import STOP_WORDS

    if not spacy.util.is_package("en_core_web_sm"):
        sys.exit("mem0's keyword search needs spaCy's en_core_web_sm.")
    qdrant = {"path": f"{folder}/qdrant", "embedding_model_dims": 384, "on_disk": True}
    store = {"provider": "qdrant", "config": qdrant}
    memory = Memory.from_config({"history_db_path": f"{folder}/history", "vector_store": store})
    memory.embedding_model = model
    # BM25's only download is a list of stop words.
    Path(folder, "english.txt").write_text("\n".join(STOP_WORDS))
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=folder, local_files_only=True
    )
    lemmas = cache(lemmatize_for_bm25)

    def fill(ids, texts, vectors):
        payloads = [
            {"user_id": "one", "source": id, "data": text, "text_lemmatized": lemmas(text)}
            for id, text in zip(ids, texts, strict=True)
        ]
        memory.vector_store.insert(vectors.tolist(), payloads, [str(uuid.uuid4()) for _ in ids])

    def search(text):
        found = memory.search(text, filters={"user_id": "one"}, top_k=10)["results"]
        return [result["metadata"]["source"] for result in found]

    return fill, search


def main(system, model_name, data):
    answers, sys.stdout = sys.stdout, sys.stderr
    open_system = {"chroma": open_chroma, "mem0": open_mem0}[system]
    fill, search = open_system(Model(model_name), SCRATCH.name)
    ids, texts = json.loads(Path(data, "texts.json").read_bytes())
    vectors = np.load(Path(data, "vectors.npy"))
    for start in range(0, len(ids), 2000):
        fill(*(column[start : start + 2000] for column in (ids, texts, vectors)))
    for line in sys.stdin:
        started = time.process_time()
        found = search(json.loads(line))
        print(json.dumps([found, time.process_time() - started]), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
