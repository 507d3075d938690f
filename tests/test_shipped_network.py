"""The network called `mnist` is a published run of Table 2, and reads digits."""

import json

import numpy as np
import results
from digit_photos import KINDS, write_photo

from repro.data import mnist_sample
from repro.inference import tensor_files
from repro.runs.store import SHIPPED, Store
from repro.studies.plan import saved_plans


def test_it_is_seed_1_of_table_2():
    published, shipped = results.published(), Store("outputs").find("mnist")
    (run,) = (t.run(published) for t in saved_plans(published)["table2"].slots if t.seed == 1)
    assert shipped.path == SHIPPED / "mnist" and shipped.result() == run.result
    weights = tensor_files.load(shipped.weights)["network"]
    assert tensor_files.sha256(weights) == run.result["weights_sha256"]


def test_it_reads_the_embedded_test_digits(repro):
    (scored,) = json.loads(repro("eval", "mnist", "dataset=mnist_sample", "--format", "json").out)
    assert scored["error"] < 0.015


def test_it_reads_every_kind_of_photo(repro):
    images, rng = mnist_sample(), np.random.default_rng(0)
    photos = [write_photo(n, images.x_test[n, 0], kind, rng) for n, kind in enumerate(KINDS)]
    answers = json.loads(repro("predict", "mnist", *photos, "--format", "json").out)
    right = [int(answer["class"]) == y for answer, y in zip(answers, images.y_test, strict=False)]
    assert sum(right) >= len(KINDS) - 1
