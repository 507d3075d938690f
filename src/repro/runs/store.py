"""An output folder: its runs, and the records of the studies and sweeps that asked for them."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from repro.config.run import RunConfig, run_name
from repro.config.schema import Section, flatten
from repro.errors import UserError
from repro.runs.blow_up import history_blew_up
from repro.runs.folder import RunFolder, Unreadable
from repro.runs.identity import decides_result, digest, not_in_sources, own_code, run_id

log = logging.getLogger(__name__)

SHIPPED = Path(__file__).parents[1] / "pretrained"  # has a run folder for each shipped network

Record = TypeVar("Record", bound=Section)


@dataclass
class Run:
    """A snapshot of a run, taken when its folder was read."""

    folder: RunFolder
    config: dict[str, Any]
    result: dict[str, Any]
    name: str
    status: str  # the result's, or else "running" or "interrupted"

    @classmethod
    def read(cls, folder: RunFolder) -> "Run":
        result, config = folder.result(), folder.config()
        status = result.get("status") or ("running" if folder.running() else "interrupted")
        return cls(folder, config, result, run_name(config), status)

    @property
    def id(self) -> str:
        return self.folder.id

    @property
    def overrides(self) -> list[str]:
        return list(self.config["origin"].get("overrides", []))

    @property
    def examples_seen(self) -> int:
        """How many examples a completed run was trained on, over all its epochs and phases."""
        return sum(phase["epochs"] * phase["examples"] for phase in self.result["phases"])

    @cached_property
    def blew_up(self) -> bool:
        """Whether the run completed although its loss exploded."""
        if self.status != "completed":
            return False
        stored = self.result.get("blew_up")
        return history_blew_up(self.folder) if stored is None else bool(stored)

    @cached_property
    def code(self) -> str | None:
        """A hash of the user's own code that made the run, or None if it used none."""
        if not (sources := self.config["origin"].get("sources")):
            return None
        return digest([sources, not_in_sources(self.folder.code_record().get("code", {}), sources)])

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every value by its dotted key, and every chosen option by its group's name."""
        origin = self.config["origin"]
        values = {key: value for key, value in self.config.items() if key != "origin"}
        inputs = {"data": origin.get("data")} | ({"code": self.code} if self.code else {})
        return origin.get("presets", {}) | inputs | flatten(values)

    @cached_property
    def deciding_settings(self) -> dict[str, Any]:
        """The settings that can change the run's result."""
        return {key: value for key, value in self.settings.items() if decides_result(key)}


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/config.yaml"))


class Store:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser()
        self.skipped: list[str] = []  # why each unreadable folder or record was passed over

    @property
    def published(self) -> "Store":
        """The project's own results, which a clone has inside `outputs`."""
        return Store(self.root / "published")

    def folder(self, run_id: str) -> RunFolder:
        return RunFolder(self.root / "runs" / run_id)

    def folder_for(self, config: RunConfig) -> RunFolder:
        """Return the folder of a resolved config's run, for the user's code as it is now.

        The usual id covers only the files that define the `_target_`s. If its folder was made with
        another version of any other module of the user's, the run gets an id that covers them all.
        """
        usual = self.folder(run_id(config))
        if not config.origin.sources:
            return usual
        code = own_code(config)
        exact = self.folder(digest([usual.id, code]))
        is_taken = (usual.code_record().get("code") or code) != code
        return exact if is_taken or exact.path.is_dir() else usual

    def ids(self) -> list[str]:
        folders = (self.root / "runs").glob("[!.]*/")
        return sorted(path.name for path in folders)

    def run(self, run_id: str) -> Run | None:
        """Read a run, or return None if it was never started or cannot be read."""
        folder = self.folder(run_id)
        try:
            return Run.read(folder) if folder.path.is_dir() else None
        except UserError as error:
            self.skip(str(error))
            return None

    def runs(self) -> list[Run]:
        return [run for run_id in self.ids() if (run := self.run(run_id))]

    def find(self, reference: str | Path, or_published: bool = True) -> RunFolder:
        """Find a run by its folder, its id or the start of it, or a shipped network by its name.

        The user's own runs come first. Without `or_published`, only they are searched.
        """
        path = Path(reference).expanduser()
        if or_published and str(reference) in shipped_names():
            return self._find_by_name(str(reference))
        if (path / "config.yaml").is_file():
            return RunFolder(path.resolve())
        for store in (self, self.published) if or_published else (self,):
            matches = [run_id for run_id in store.ids() if run_id.startswith(str(reference))]
            if len(matches) == 1:
                return store.folder(matches[0])
            if matches:
                raise UserError(
                    f"'{reference}' starts {len(matches)} ids, such as "
                    f"{' and '.join(matches[:2])}. Give more of it."
                )
        published = ""
        if or_published and not self.published.root.is_dir():
            published = " The published runs come with a clone: give output_dir=CLONE/outputs."
        raise UserError(
            f"'{reference}' is neither a run's folder nor the start of an id in "
            f"{self.root / 'runs'}. List the runs with `repro runs`, or give output_dir=FOLDER."
            + published
        )

    def _find_by_name(self, name: str) -> RunFolder:
        """Return a shipped network, unless the user has a run folder of exactly that name."""
        for own in (RunFolder(Path(name).resolve()), self.folder(name)):
            with suppress(Unreadable):  # such as a folder of data, or another tool's config.yaml
                own.config()
                log.warning(
                    "Using your own run %s. For the shipped network of that name, give %s",
                    own.path,
                    SHIPPED / name,
                )
                return own
        return RunFolder(SHIPPED / name)

    def find_trained(self, reference: str | Path) -> RunFolder:
        """Like `find`, but prefer a published run to an unfinished one that has the same id."""
        folder = self.find(reference)
        published = self.published.folder(folder.id)
        if (
            folder.id.startswith(str(reference))
            and not folder.result()
            and published.weights.exists()
        ):
            log.warning("Your run %s is unfinished, so this is the published one.", folder.id)
            return published
        return folder

    def record(self, kind: str, name: str) -> Path:
        """Return the path of a record. `kind` is "studies", "sweeps" or "toys"."""
        return self.root / kind / f"{name}.json"

    def records(self, kind: str) -> dict[Path, Any]:
        records = {}
        for path in sorted((self.root / kind).glob("[!.]*.json")):
            try:
                records[path] = json.loads(path.read_bytes())
            except (OSError, ValueError, RecursionError) as error:
                self.skip(f"{path} is damaged ({error}).")
        return records

    def parsed(self, kind: str, model: type[Record]) -> list[Record]:
        """Read and validate every record of one kind, skipping those that are damaged."""
        found = []
        for path, values in self.records(kind).items():
            try:
                found.append(model.parse(values))
            except UserError as error:
                cause = str(error).splitlines()[0]
                self.skip(f"{path} is damaged or from a later release ({cause})")
        return found

    def skip(self, reason: str) -> None:
        if reason not in self.skipped:
            self.skipped.append(reason)
            log.warning("Skipped: %s", reason)
