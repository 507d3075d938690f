"""Build the command that trains a stored run again."""

import shlex
from pathlib import Path

from repro.runs.store import Run, Store


def repeat_command(run: Run) -> str:
    """Build a shell command that trains the run again, under the same id.

    It starts from the stored config, because the overrides that were typed are not the whole story:
    a search changes the protocol, and files in conf/ may have been edited since. It writes to
    another output folder, because in this one the run may be finished.
    """
    origin, output_dir = run.config["origin"], run.folder.path.parent.parent
    arguments = ["--from", _as_argument(run.folder.path)]
    if origin.get("sources") and origin.get("config_dir"):  # its modules may lie there
        arguments += ["--config-dir", _as_argument(Path(origin["config_dir"]))]
    other = "repeat_again" if output_dir.name == "repeat" else "repeat"
    arguments += [*_initial_weights(run, Store(output_dir)), f"output_dir={other}"]
    return shlex.join(["repro", "train", *arguments])


def repeat_note(run: Run) -> str | None:
    """Say what else the command needs, if the run used code of the user's own."""
    origin = run.config["origin"]
    if not (sources := origin.get("sources")):
        return None
    note = f"It uses your own code ({', '.join(sources)}). After an edit, it makes a new run."
    if not origin.get("config_dir"):
        note += " If that code is not in the current folder, add --config-dir FOLDER."
    return note


def _initial_weights(run: Run, store: Store) -> list[str]:
    """Give the folder of the run that `init=from_run` names, which the other output folder lacks.

    The fingerprint makes the command fail if that run no longer has the same weights.
    """
    match run.config.get("init"):
        case {"run": source, "fingerprint": fingerprint}:
            for home in (store, store.published):
                if (folder := home.folder(str(source)).path).is_dir():
                    return [f"init.run={folder}", f'++init.fingerprint="{fingerprint}"']
    return []


def _as_argument(path: Path) -> str:
    """Write a path so that it is not taken for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)
