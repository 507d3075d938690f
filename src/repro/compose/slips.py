"""Explains a config that was refused, by the file and line of the user's that caused it."""

import re
from collections.abc import Collection, Iterator, Sequence

import yaml

from repro.compose.overrides import key_of
from repro.compose.user_folder import UserFile, UserFolder
from repro.config.paths import CONF

_Entry = tuple[str, yaml.Node, yaml.Node]  # a dotted key, the node of its name, and its value


def explain(message: str, folder: UserFolder, overrides: Sequence[str]) -> str:
    """Return the usual slip that one of the chosen files has, or else `message` with its place."""
    files = folder.files_used(overrides)
    missing = re.match(r"(?:architecture\.)?(\S+): there is no option '(.+?)'", message)
    if missing and (reason := folder.why_missing(f"{missing[1]}/{missing[2]}")):
        return reason
    for file in files:
        for node, slip in _slips(file):
            return f"{_place(file, node)}: {slip}"
    typed = set(map(key_of, overrides))
    message = message.replace(str(folder.copy), str(folder.path))
    return "\n".join(with_place(line, files, typed) for line in message.split("\n"))


def _slips(file: UserFile) -> Iterator[tuple[yaml.Node, str]]:
    root = yaml.compose(file.text, yaml.SafeLoader)
    if root is None:
        return
    if not isinstance(root, yaml.MappingNode):
        yield root, "write each setting as KEY: VALUE, with a space after the colon and no dash."
        return
    seen: dict[str, yaml.Node] = {}
    for key, name, value in _entries(root):
        if key in seen and name.value != "<<":
            first = seen[key].start_mark.line + 1
            yield name, f"`{name.value}` is already on line {first}. Merge the two, or remove one."
        seen.setdefault(key, name)
        if name is value or file.group == "study":
            continue
        if key == "defaults":
            yield from _slips_in_defaults(file, value)
        elif "." in name.value and not key.startswith(("hydra.sweeper.params.", "defaults.")):
            *sections, last = name.value.split(".")
            nested = "".join(f"{s}: {{" for s in sections) + f"{last}: ..." + "}" * len(sections)
            yield name, f"a dotted key works only on the command line. Nest it: `{nested}`."
        elif not file.package and _is_group(key) and _is_choice(value):
            yield name, f"`{key}` is a group. {_how_to_choose(key, value)}"
        elif key == file.package and len(root.value) == 1:
            yield name, f"this file's keys already go under `{key}`. Remove this line and unindent."


def _slips_in_defaults(file: UserFile, defaults: yaml.Node) -> Iterator[tuple[yaml.Node, str]]:
    if not isinstance(defaults, yaml.SequenceNode):
        yield defaults, "`defaults` is a list. Start each entry with a dash and a space."
        return
    for entry in defaults.value:
        for name, value in entry.value if isinstance(entry, yaml.MappingNode) else ():
            group = str(name.value).removeprefix("override ").lstrip("/")
            is_group = _is_group(group) or group == "hydra/launcher"
            if is_group and not file.package and name.value != f"override /{group}":
                yield name, _how_to_choose(group, value)


def _how_to_choose(group: str, value: yaml.Node) -> str:
    option = value.value if isinstance(value, yaml.ScalarNode) else "[...]"
    if group in ("experiment", "budget"):
        return f"Choose it on the command line, as {group}={option}."
    return f"To choose its option, write `- override /{group}: {option}` under `defaults:`."


def _is_group(key: str) -> bool:
    return key in {folder.name for folder in CONF.glob("*/")} - {"activation", "search", "study"}


def _is_choice(value: yaml.Node) -> bool:
    return value.tag.endswith((":str", ":seq"))


def _entries(node: yaml.Node | None, prefix: str = "") -> Iterator[_Entry]:
    """Walk the keys in the order of the file. An item of a list stands for its own name."""
    if isinstance(node, yaml.MappingNode):
        children = [(k.value, k, v) for k, v in node.value if isinstance(k, yaml.ScalarNode)]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]
    else:
        return
    for part, name, value in children:
        yield f"{prefix}{part}", name, value
        yield from _entries(value, f"{prefix}{part}.")


def with_place(line: str, files: Sequence[UserFile], typed: Collection[str] = ()) -> str:
    """Add to a message about a key the file and line that set it, unless an override did."""
    key = re.split(": | fails ", line)[0]
    for file in files:  # an error about a whole option, none of whose keys an override has set
        if key == file.package and not any(other.startswith(f"{key}.") for other in typed):
            return f"{line.removesuffix('.')}. See {file.path}."
    if key in typed:
        return line
    for file in files:
        package = f"study {file.path.stem}" if file.group == "study" else file.package
        if file.group == "activation" and (
            layer := re.match(r"architecture\.layers\.\d+(?=\.)", key)
        ):
            package = layer[0]  # the file's keys are put in every hidden layer
        root = yaml.compose(file.text, yaml.SafeLoader)
        if isinstance(root, yaml.ScalarNode) and key.endswith(root.value):
            return f"{line} See {_place(file, root)}."
        for found, name, _ in _entries(root, f"{package}." if package else ""):
            if key == found or (found.startswith("defaults.") and found.endswith(f" /{key}")):
                return f"{line} See {_place(file, name)}."
    return line


def _place(file: UserFile, node: yaml.Node) -> str:
    return f"{file.path}, line {node.start_mark.line + 1}"
