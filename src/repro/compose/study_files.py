"""Loads studies from conf/study/ and from the user's config folder."""

from repro.compose.composer import Composer
from repro.config.schema import check_file_name
from repro.errors import UserError
from repro.studies.spec import Study, Suite


def load_study(composer: Composer, name: str) -> Study | Suite:
    """Load and validate one study, or a suite of studies."""
    if composer.user_folder and (error := composer.user_folder.broken.get(f"study/{name}")):
        raise UserError(error)
    try:
        check_file_name(name)
    except ValueError as cause:
        raise UserError(f"study: {cause}") from cause
    with composer.explaining([f"study={name}"]):
        values = composer.option("study", name, "study")
        return (Suite if "studies" in values else Study).parse(values, f"study {name}")


def load_studies(composer: Composer) -> dict[str, Study]:
    """Load every study, and warn of those whose file is broken.

    Studies that belong to a suite come first, in the suite's order.
    """
    broken = composer.user_folder.broken if composer.user_folder else {}
    unread = [name.removeprefix("study/") for name in broken if name.startswith("study/")]
    found = {}
    for name in [*composer.options("study"), *unread]:
        try:
            found[name] = load_study(composer, name)
        except UserError as error:
            composer.warn([f"The study {name} is left out. {' '.join(str(error).splitlines())}"])
    order = [name for s in found.values() if isinstance(s, Suite) for name in s.studies]
    return {n: s for n in [*order, *found] if isinstance(s := found.get(n), Study)}
