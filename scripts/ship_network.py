"""Put a completed run inside the package, where every command finds it by the name `mnist`.

  python scripts/ship_network.py outputs/runs/fa8aef66a683

Only what is needed to use the network is copied. The history, the log and this machine's paths
stay behind.
"""

import shutil
import sys
from pathlib import Path

from repro.compose.overrides import key_of
from repro.config.run import RunConfig
from repro.errors import UserError
from repro.files import write_file
from repro.inference import pixel_ranges, tensor_files
from repro.runs import store
from repro.runs.folder import RunFolder
from repro.runs.identity import decides_result

NAME = "mnist"


def ship(source: RunFolder) -> RunFolder:
    run = store.Run.read(source)
    if run.status != "completed" or not source.weights.exists():
        raise UserError(f"Run {run.id} must be completed, and have its weights.")
    weights = tensor_files.load(source.weights)["network"]
    if tensor_files.sha256(weights) != run.result["weights_sha256"]:
        raise UserError(f"{source.weights} is not the file that run {run.id} was tested with.")
    local = {"data_dir": None, "output_dir": "outputs"}
    config = RunConfig.parse(
        run.config | local | {"wandb": {"mode": "auto", "project": "maxout-repro"}}
    )
    if config.origin.sources or "path" in config.dataset.spec() or "run" in config.init.spec():
        raise UserError(f"Run {run.id} needs code, data or weights that others do not have.")
    overrides = [o for o in run.overrides if decides_result(key_of(o)) and "hydra" not in key_of(o)]
    config = config.replace("origin", overrides=overrides, config_dir=None)

    names = [source.weights.name, "result.json", pixel_ranges.FILE]
    files = {name: (source / name).read_bytes() for name in names if (source / name).exists()}
    target = RunFolder(store.SHIPPED / NAME)
    shutil.rmtree(target.path, ignore_errors=True)
    target.write_config(config.replace("trainer", device="auto", threads=None))
    for name, content in files.items():
        write_file(target / name, content)
    return target


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(f"Wrote {ship(store.Store(Path('outputs')).find(sys.argv[1])).path}")
    except UserError as error:
        sys.exit(f"Error: {error}")
