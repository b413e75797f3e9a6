"""Print python/mensura/_learners.py: a class for each learner, from its struct in the headers.

So the options' names, descriptions and defaults are written once, in C++. After changing one, run
python3 tools/python_learners.py | ruff format - > python/mensura/_learners.py
"""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]

TYPES = {
    "Index": "int",
    "int": "int",
    "double": "float",
    "bool": "bool",
    "Margins": "tuple[float, float]",
    "Matrix<double>": "ArrayLike",
    "StartingMetric": "Metric | str | PathLike[str]",
}
KERNELS = ("rbf", "exponential", "laplacian", "chi_squared", "hellinger", "polynomial", "linear")
KINDS = ("Labels", "Targets", "Tags", "Pairs", "Triplets", "Quadruplets", "Matches")
TAKE_GAPS = ("auto", "adaptive-rkml", "column-weights", "network")  # These get an encoder.

PREAMBLE = '''\
"""The learners. tools/python_learners.py writes this file from the C++ headers: do not edit it."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal

from numpy.typing import ArrayLike

from ._metric import Learner, Metric
'''


class Option(NamedTuple):
    name: str
    annotation: str
    about: str


def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def literal(names: tuple[str, ...] | list[str]) -> str:
    return "Literal[" + ", ".join(f'"{name}"' for name in names) + "]"


def named_values(learner: str, option: str) -> list[str]:
    """What the library calls the values of an enumeration."""
    settings = read("src/model/settings.hpp")
    if option == "loss":
        settings = settings[settings.index(f"same_as<L, {learner}>") :]
    found = re.search(rf'(?:TAKE\({option}, |take\("{option}", [\w.]+, \{{)([^)]*)', settings)
    assert found, f"src/model/settings.hpp has no names for {option}"
    return re.findall(r'"(.*?)"', found[1])


def options_of(learner: str, body: str) -> Iterator[Option]:
    body = re.sub(r"EarlyStoppingFlag<.*> (\w+)\{\}", r"bool \1 = false", body)
    members = r"^((?:  ///.*\n)*)  (?:std::optional<(.+)>|(\w+)) (\w+)(?: = (.+)|\{\});$"
    for comment, optional, plain, name, default in re.findall(members, body, re.MULTILINE):
        if optional == "AnyPairLoss":  # It is called for each pair in each step, so it is C++.
            continue
        about = " ".join(comment.replace("///", "").split()).replace("Empty ", "None ")
        default = re.sub(r"^\w+::(\w+)(\(\))?", r'"\1"', default).replace("_classes", "-classes")
        if default and default != '"automatic"':
            about += f" Default: {default.title() if plain == 'bool' else default}."
        if plain == "Kernel":
            yield Option(name, literal(KERNELS), about)
            yield Option("bandwidth", "float", "The kernel's bandwidth.")
            yield Option("degree", "int", "The degree of the polynomial kernel.")
        else:
            annotation = TYPES.get(optional or plain) or literal(named_values(learner, name))
            yield Option("lambda_" if name == "lambda" else name, annotation, about)


def wrapped(text: str, indent: int) -> str:
    return textwrap.fill(
        text.strip(), 100, initial_indent=" " * indent, subsequent_indent=" " * indent
    )


def class_of(learner: str, method: str) -> str:
    file = re.sub("(?<=[a-z])([A-Z])", r"_\1", learner).lower()
    struct = rf"((?:^///[^\n]*\n)+)struct {learner} \{{\n(.*?)^\}};"
    found = re.search(struct, read(f"include/mensura/learn/{file}.hpp"), re.MULTILINE | re.DOTALL)
    assert found, f"there is no struct {learner} with a comment"
    about = textwrap.indent(re.sub("^/// ?", "", found[1], flags=re.MULTILINE), "    ")
    paragraphs = [
        each
        if each.startswith(" " * 5)
        else wrapped(" ".join(each.split()), 7).replace(" " * 7, " " * 4)
        for each in about.split("\n\n")
    ]
    options = list(options_of(learner, found[2]))
    fits = "".join(re.findall(r"^  template <.*?\) const", found[2], re.MULTILINE | re.DOTALL))
    is_unsupervised = re.search(r"fit\(const X& rows,\s+const Control&", fits)
    kinds = tuple(kind.lower() for kind in KINDS if kind in fits and not is_unsupervised)
    lines = [
        "@dataclass(kw_only=True, repr=False, eq=False)",
        f"class {learner}(Learner):",
        '    """' + "\n\n".join(paragraphs).strip(),
        f"\n    It learns from {', '.join(kinds)}." if kinds else "",
        "    `Learner` has the options that all share. None keeps an option's default.",
        "\n    Parameters\n    ----------",
        *(f"    {option.name}\n{wrapped(option.about, 8)}".rstrip() for option in options),
        '    """\n',
        *(f"    {option.name}: {option.annotation} | None = None" for option in options),
        f'\n    _method = "{method}"',
        f"    _kinds = {kinds}",
        "    _takes_gaps = True" if method in TAKE_GAPS else "",
    ]
    return "\n".join(lines)


def main() -> None:
    print(PREAMBLE)
    for method, learner in re.findall(r'\{"([\w-]+)", (\w+)\{\}\}', read("src/model/learners.hpp")):
        print("\n" + class_of(learner, method) + "\n")


if __name__ == "__main__":
    main()
