"""Write every C++ sample of the manual into one program: manual_samples.py OUTPUT.cpp

That program takes a sample's place, as in docs/model.md:6, and runs it in a folder that has
examples/. A sample without a main function is the body of one, and may use the names in GRANTED.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
GRANTED = """
#include <iostream>
#include <mensura/mensura.hpp>
#include <mensura/mpi/fit.hpp>

const auto letters = mensura::read_csv<float>("examples/data/letter.csv");

mensura::Labels labels_from(int first, int count) {
  mensura::Labels some;
  for (int row = first; row < first + count; ++row) some.push_back(letters.labels[row]);
  return some;
}

mensura::Tags tags_for(const mensura::Labels& labels) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& each : labels.as<std::string>()) rows.push_back({each, each < "N" ? "a" : "z"});
  return mensura::Tags::from_names(rows);
}

const mensura::Matrix<float> x = letters.rows.topRows(260);
const mensura::Matrix<float> queries = letters.rows.middleRows(260, 60);
const mensura::Labels y = labels_from(0, 260), query_labels = labels_from(260, 60);
const mensura::Tags tags = tags_for(y), query_tags = tags_for(query_labels);
const mensura::AnyMetric<float> metric = mensura::Lfda{}.fit(x, y).metric;
"""


def as_function(sample: str) -> str:
    """The sample with a function `run` in place of its main one, on the same lines."""
    code = re.sub(r"^#include .*", "", sample, flags=re.MULTILINE)
    before, found, body = code.partition("int main()")
    if not found:
        return f"void run() {{ {code}}}"
    return before + "void run()" + re.sub(r"return (.*);", r"std::exit(\1);", body)


def main(output: Path) -> None:
    parts = [GRANTED]
    calls: list[str] = []
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        text, name = page.read_text(encoding="utf-8"), page.relative_to(ROOT).as_posix()
        for sample in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            line = text.count("\n", 0, sample.start(1)) + 1
            parts += re.findall(r"^#include .*", sample[1], re.MULTILINE)
            scope = f"sample_{len(calls)}"
            parts.append(f'namespace {scope} {{\n#line {line} "{name}"\n{as_function(sample[1])}}}')
            calls.append(f'{{"{name}:{line}", {scope}::run}}')
    samples = f"std::map<std::string, void (*)()>{{{', '.join(calls)}}}"
    parts.append(f"int main(int, char** argv) {{ {samples}.at(argv[1])(); }}\n")
    output.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
