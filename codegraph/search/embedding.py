"""Text to vectors: by a model that ONNX Runtime runs on this machine, or by a program's own."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from codegraph.errors import CodegraphError, UserError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256
_REST_SECONDS = 60
_NEEDED = ("tokenizer.json", "onnx/model.onnx")


class ModelUnavailable(CodegraphError):
    """Search goes on by keywords."""


class Embedder:
    """`model` is a name on the Hugging Face hub, or a folder with the same files."""

    def __init__(self, model: str, warn: Callable[[str], None]) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer, weights = _files(model, warn)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        try:
            settings = Tokenizer.from_file(tokenizer)
            settings.padding, settings.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = settings.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise bare exceptions.
            raise ModelUnavailable(f"the model {model} cannot be loaded: {error}") from None

    def embed_all(self, texts: Sequence[str]) -> Iterator[list[float]]:
        return map(self.embed, texts)

    def embed(self, text: str) -> list[float]:
        """One text at a time: padded beside others, it would come out a little different."""
        import numpy

        ids = self._tokenizer.encode(text[: 20 * _MOST_TOKENS]).ids
        tokens = numpy.array([ids], dtype=numpy.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": numpy.ones_like(tokens),
            "token_type_ids": numpy.zeros_like(tokens),
        }
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return [float(value) for value in mean / numpy.linalg.norm(mean)]


class ProvidedEmbedder:
    """Vectors are kept under `name`. A provider that fails is left alone for a while.

    It has two functions because some models embed a question and its answer differently.
    """

    def __init__(
        self,
        name: str,
        dimensions: int,
        of_documents: Callable[[list[str]], list[list[float]]],
        of_query: Callable[[str], list[float]],
    ) -> None:
        self.name, self._dimensions = f"{name} {dimensions}", dimensions
        self._of_documents, self._of_query = of_documents, of_query
        self._problem, self._rests_until = "", 0.0
        # An agent asks with the same task before each model call.
        self.embed = lru_cache(64)(self._embed)

    def _embed(self, text: str) -> list[float]:
        return self._checked(lambda: [self._of_query(text)], 1)[0]

    def embed_all(self, texts: Sequence[str]) -> list[list[float]]:
        return self._checked(lambda: self._of_documents(list(texts)), len(texts))

    def _checked(self, ask: Callable[[], list[list[float]]], wanted: int) -> list[list[float]]:
        if time.monotonic() >= self._rests_until:
            try:
                vectors = [list(map(float, vector)) for vector in ask()]
                problem = self._fault_in(vectors, wanted)
            except Exception as error:  # Its message may hold a key.
                problem = f"failed ({type(error).__name__})"
            if not problem:
                return vectors
            self._problem, self._rests_until = problem, time.monotonic() + _REST_SECONDS
        raise ModelUnavailable(f"the embedding provider {self._problem}")

    def _fault_in(self, vectors: list[list[float]], wanted: int) -> str | None:
        if len(vectors) != wanted:
            return f"gave {len(vectors)} vectors for {wanted} texts"
        for vector in vectors:
            if len(vector) != self._dimensions:
                return f"gives {len(vector)} dimensions, and `dimensions` is {self._dimensions}"
            if not all(map(math.isfinite, vector)):
                return "gave a vector that is not finite"
        return None


def is_at_hand(model: str) -> bool:
    """Whether it can be used without a download."""
    from huggingface_hub import try_to_load_from_cache

    if Path(model).expanduser().is_absolute():
        return True
    try:
        return all(isinstance(try_to_load_from_cache(model, name), str) for name in _NEEDED)
    except ValueError:  # It is no model's name.
        return False


def _files(model: str, warn: Callable[[str], None]) -> tuple[str, str]:
    folder = Path(model).expanduser()
    if folder.is_absolute():
        weights = next(
            filter(Path.exists, (folder / "onnx/model.onnx", folder / "model.onnx")), None
        )
        if weights is None or not (folder / "tokenizer.json").exists():
            raise UserError(
                f"The embedding model's folder {model} lacks tokenizer.json or model.onnx."
            )
        return str(folder / "tokenizer.json"), str(weights)
    return _from_hub(model, _NEEDED[0], warn), _from_hub(model, _NEEDED[1], warn)


def _from_hub(model: str, name: str, warn: Callable[[str], None]) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return cached
        warn(f"downloading the model {model}, once. --keywords does without it.")
        return str(hf_hub_download(model, name))
    except Exception as error:  # Of the hub, of its HTTP library, or of the disk.
        reason = type(error).__name__
        raise ModelUnavailable(f"the model {model} cannot be downloaded ({reason})") from None
