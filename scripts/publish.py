"""Copy a study's finished runs to outputs/published: python scripts/publish.py OUTPUT_DIR STUDY

Weights, logs and this machine's paths stay behind.
"""

import shlex
import shutil
import sys
from pathlib import Path

from repro.cli.overrides import key_of
from repro.runs.config import RunConfig
from repro.runs.folder import FINISHED
from repro.runs.store import Store
from repro.studies.plan import saved_plans

PUBLISHED = Store(Path(__file__).parents[1] / "outputs/published")
FILES = ("metrics.jsonl", "result.json", "evaluation.json", "mistakes.png")


def without_paths(words: list[str]) -> list[str]:
    return [word for word in words if key_of(word) not in ("data_dir", "output_dir")]


def main(output_dir: str, study: str) -> None:
    store = Store(output_dir)
    plan = saved_plans(store)[study]
    for slot in plan.slots:
        if (run := slot.run(store)) and run.status in FINISHED:
            config = RunConfig.parse(run.config | {"data_dir": None, "output_dir": "outputs"})
            folder = PUBLISHED.folder(run.id)
            folder.write_config(config.replace("origin", overrides=without_paths(run.overrides)))
            for name in FILES:
                if (run.folder / name).exists():
                    shutil.copyfile(run.folder / name, folder / name)
            print(f"Published {run.name}")
    command = shlex.join(without_paths(shlex.split(plan.command)))
    plan.model_copy(update={"command": command}).save(PUBLISHED)


if __name__ == "__main__":
    main(*sys.argv[1:])
