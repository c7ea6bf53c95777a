"""Sentence embeddings through ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RemoteEntryNotFoundError
from sklearn.preprocessing import normalize
from tokenizers import Padding, Tokenizer, Truncation

from pipeline.arrays import Floats
from pipeline.errors import InputError

MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
#: MiniLM's training length. The rest of a longer part is shown to workers but not embedded.
MAX_TOKENS = 256
BATCH = 16


class Embedder:
    """Mean-pooled, unit-length embeddings from a Hugging Face model name or a folder."""

    def __init__(self, model: str) -> None:
        # ONNX Runtime reports its use to Microsoft, unless told not to before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        try:
            self.tokenizer = Tokenizer.from_file(fetch(model, ["tokenizer.json"])).compile()
            self.session = onnxruntime.InferenceSession(
                fetch(model, MODEL_FILES), providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # The three libraries share no narrower base.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The embedding model {model!r} could not be downloaded or loaded ({cause}). "
                "Set PARTWISE_EMBEDDING_MODEL to a reachable model or a folder that holds one, "
                "or use TF-IDF, which needs no download: import with --features tfidf, "
                "or set PARTWISE_TEXT_FEATURES=tfidf."
            ) from error

    def __call__(self, texts: Sequence[str]) -> Floats:
        # Batches of like length waste the least work on padding.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = [
            self._embed([texts[index] for index in order[start : start + BATCH]])
            for start in range(0, len(texts), BATCH)
        ]
        return np.concatenate(batches)[np.argsort(order)]

    def _embed(self, texts: list[str]) -> Floats:
        encoded = self.tokenizer.encode_batch(
            texts, padding=Padding(), truncation=Truncation(MAX_TOKENS)
        )
        inputs = {
            "input_ids": np.array([e.ids for e in encoded], dtype=np.int64),
            "attention_mask": np.array([e.attention_mask for e in encoded], dtype=np.int64),
            "token_type_ids": np.array([e.type_ids for e in encoded], dtype=np.int64),
        }
        tokens = self.session.run(None, {i.name: inputs[i.name] for i in self.session.get_inputs()})
        pooled = (tokens[0] * inputs["attention_mask"][:, :, None]).sum(axis=1)
        return np.asarray(normalize(pooled), dtype=np.float32)


def fetch(model: str, names: Sequence[str]) -> str:
    """The path of the first of `names` that the model has."""
    folder = Path(model).expanduser()
    for name in names:
        if not folder.is_dir():
            try:
                return hf_hub_download(model, name)
            except RemoteEntryNotFoundError:
                continue
        if (folder / name).is_file():
            return str(folder / name)
    raise FileNotFoundError(f"it has no {' or '.join(names)}")
