"""Read which test examples a run got wrong, from its predictions or their published summary."""

import json
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np

from repro.runs.folder import Unreadable
from repro.runs.identity import digest
from repro.runs.store import Run

PREDICTIONS, SUMMARY = "predictions.npz", "misclassified.json"


@dataclass(frozen=True)
class Misclassified:
    test_set: str  # a hash of the data's fingerprint, and of the scored indices and labels
    examples: int  # how many were scored
    indices: frozenset[int]  # in the whole test set

    @classmethod
    def read(cls, run: Run) -> "Misclassified | None":
        """Read a run's misclassified test examples.

        Returns None if the run was not scored or kept neither file. Raises if its file is damaged.
        """
        if (error := run.result.get("test_error")) is None:
            return None
        path = run.folder / (PREDICTIONS if (run.folder / PREDICTIONS).exists() else SUMMARY)
        if not path.exists():
            return None
        try:
            if path.name == PREDICTIONS:
                found = cls._from_predictions(run)
            else:
                values = json.loads(path.read_bytes())
                found = cls(values["test_set"], values["examples"], frozenset(values["indices"]))
            if len(found.indices) != round(error * found.examples) or found.examples < 1:
                raise ValueError("it disagrees with the run's test error")
        except (
            *(OSError, EOFError, ValueError, KeyError, TypeError),
            *(zipfile.BadZipFile, zlib.error),
        ) as cause:
            raise Unreadable(f"{path} is damaged ({cause}).") from cause
        return found

    @classmethod
    def _from_predictions(cls, run: Run) -> "Misclassified":
        with (run.folder / PREDICTIONS).open("rb") as file, np.load(file) as arrays:
            index, label, predicted = arrays["index"], arrays["label"], arrays["predicted"]
        fingerprint = run.result["provenance"].get("data_fingerprint")
        test_set = digest([fingerprint, index.tolist(), label.tolist()])
        return cls(test_set, len(index), frozenset(index[predicted != label].tolist()))

    def to_json(self) -> str:
        values = {"test_set": self.test_set, "examples": self.examples}
        return json.dumps(values | {"indices": sorted(self.indices)}, separators=(",", ":")) + "\n"
