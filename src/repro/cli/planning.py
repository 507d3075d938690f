"""From a study's YAML and what the user typed to its jobs, and the plan that a report reads."""

from repro.cli.overrides import command_line, is_for_hydra, key_of, take
from repro.cli.sweeper.job import Job
from repro.cli.sweeper.sweeper import Sweeper
from repro.errors import UserError
from repro.runs.identity import recipe
from repro.studies.plan import Plan, Slot, differences
from repro.studies.spec import Study, Variant


def make_plan(
    name: str, study: Study, typed: list[str], sweeper: Sweeper
) -> tuple[Plan, list[Job]]:
    seeds, words = take([word for word in typed if not is_for_hydra(word)], "seeds")
    if "seed" in map(key_of, words):
        raise UserError("seed: a study fixes its seeds. seeds=N runs the first N of them.")
    if seeds is not None and not (type(seeds) is int and 1 <= seeds <= 1000):
        raise UserError(f"seeds: must be a whole number from 1 to 1000, not {seeds!r}.")
    budget = str(take(words, "budget")[0] or "paper")
    variant = study.budgets.get(budget, Variant(note=""))

    jobs, changes, notes = [], [] if budget == "paper" else [f"budget={budget}"], [variant.note]
    for arm_name, arm in study.arms.items():
        own = [*study.overrides, *arm.overrides]
        overrides = [*own, *variant.overrides, *variant.arms.get(arm_name, []), *words]
        for seed in range(seeds or variant.seeds or study.seeds):
            config = sweeper.composer.config([*overrides, f"seed={seed}"])
            config = config.replace("wandb", job_type=arm_name)
            config = config.model_copy(
                update={"name": config.name or f"{name}-{arm_name}-seed{seed}"}
            )
            jobs.append(sweeper.job(config, {"arm": arm_name, "seed": seed}, any_precision=True))

        actual = jobs[-1].settled
        intended = sweeper.composer.config([*own, f"seed={actual.seed}"])
        data = intended.dataset.spec().get("name")  # as the official set is known
        if actual.origin.data == f"{data}-folders":
            notes.append(
                f"The complete {data} was read from class folders, which have lost its order, so "
                "the validation set is a seeded, stratified draw and not the last images."
            )
            data = actual.origin.data
        elif "official" not in intended.dataset.spec() and intended.dataset == actual.dataset:
            data = actual.origin.data  # a study of the user's own data
        intended = intended.replace("origin", data=data, sources=actual.origin.sources)
        changes += differences(recipe(intended), recipe(actual))

    plan = Plan(
        name=name,
        study=study,
        budget=budget,
        slots=[Slot(**job.values, ids=[f.id for f in job.folders.values()]) for job in jobs],
        changes=list(dict.fromkeys(changes)),
        notes=[note for note in dict.fromkeys(notes) if note],
        command=command_line("study", [name, *typed]),
    )
    for job in jobs:
        job.asked = job.asked.replace("wandb", group=job.asked.wandb.group or plan.group)
    return plan, jobs
