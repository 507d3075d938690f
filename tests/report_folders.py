"""Output folders for the tests of the report's pages. Nothing here trains."""

import shutil

import results

from repro.report.figure_cache import READY_MADE, figures_in
from repro.studies.plan import Plan, saved_plans


def copy_published(store, *names):
    """Give `store` these published studies, with their runs and their ready-made figures."""
    source = results.published()
    (store.root / READY_MADE).mkdir(parents=True, exist_ok=True)
    for plan in map(saved_plans(source).get, names):
        plan.save(store)
        for name in (name for trial in plan.slots for name in trial.ids):
            if source.folder(name).path.is_dir():
                shutil.copytree(
                    source.folder(name).path, store.folder(name).path, dirs_exist_ok=True
                )
        for name in figures_in(plan):
            for pattern in (f"{name}.*", f".{name}.json"):
                for path in (source.root / READY_MADE).glob(pattern):
                    shutil.copy(path, store.root / READY_MADE)


def save_copy(store, name, new_name, **changes):
    """Save one of the store's plans under another name, with changes to its study."""
    values = saved_plans(store)[name].dump()
    Plan.parse(values | {"name": new_name, "study": values["study"] | changes}).save(store)
