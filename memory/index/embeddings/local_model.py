"""Running a sentence-embedding model in ONNX form, from a folder or from huggingface.co."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.errors import StoreError

MAX_TOKENS = 256
# Where publishers put the weights, the smallest and quickest first.
WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)

# Gives the vectors of a text and of the given words as they are used in it, then its tokens'.
Encoder = Callable[[str, Sequence[str]], tuple[NDArray[np.float32], NDArray[np.float32]]]


class EmbeddingsUnavailable(StoreError):
    """Search goes on by keyword."""


def is_folder(name: str) -> bool:
    return name.startswith((".", "~")) or Path(name).is_absolute()


def is_on_hub(name: str) -> bool:
    """Tell whether the hub answers for the model. It asks once, where a download keeps trying."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(name, "tokenizer.json"), timeout=3)
    except Exception:  # The hub's errors share no base class.
        return False
    return True


def load(name: str, download: bool) -> Encoder:
    def find(file: str) -> Path | None:
        if is_folder(name):
            path = Path(name).expanduser() / file
            return path if path.is_file() else None
        return _fetch_from_hub(name, file, download)

    tokenizer = find("tokenizer.json")
    # Before the weights, so that no process finds them while this file is still on its way.
    pooling = find("1_Pooling/config.json") if tokenizer else None
    weights = next(filter(None, map(find, WEIGHTS)), None) if tokenizer else None
    if not tokenizer or not weights:
        raise EmbeddingsUnavailable(
            f"The embedding model {name} needs a tokenizer.json and a model.onnx"
            + ("." if is_folder(name) else ", and they could not be fetched from huggingface.co.")
        )
    return _build_encoder(tokenizer, weights, _pools_first_token(pooling))


def _fetch_from_hub(name: str, file: str, download: bool) -> Path | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file, local_files_only=not download))
    except Exception:  # The hub's errors share no base class.
        return None


def _pools_first_token(settings: Path | None) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        return bool(settings and json.loads(settings.read_bytes()).get("pooling_mode_cls_token"))
    return False


def _build_encoder(tokenizer_path: Path, weights: Path, first_token: bool) -> Encoder:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    import tokenizers

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # It stays at its peak, and is no faster.
    try:
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        settings = tokenizers.Tokenizer.from_file(str(tokenizer_path))
    except Exception as error:  # Neither library has an exception class to catch.
        raise EmbeddingsUnavailable(
            f"The embedding model in {weights.parent} is damaged: delete or replace its files."
        ) from error
    settings.padding = None
    settings.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
    tokenizer = settings.compile()
    wanted = [entry.name for entry in session.get_inputs()]

    framing = set(tokenizer.encode("").ids)

    def encode(text: str, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        pieces = list(tokenizer.encode(text).ids)
        ids = np.array([pieces], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        try:
            output = session.run(None, {name: inputs[name] for name in wanted})[0][0]
        except Exception as error:
            raise EmbeddingsUnavailable(
                f"The model in {weights.parent} does not give sentence embeddings."
            ) from error
        tokens = np.atleast_2d(output)  # Some models pool for themselves.
        shares = np.zeros((1 + len(words), len(tokens)), np.float32)
        shares[:, : 1 if first_token else None] = 1
        for share, word in zip(shares[1:], words if len(tokens) > 1 else (), strict=False):
            own = set(tokenizer.encode(word).ids) - framing
            if not own.isdisjoint(pieces):
                share[:] = [piece in own for piece in pieces]
        return shares @ tokens, tokens[[piece not in framing for piece in pieces][: len(tokens)]]

    return encode
