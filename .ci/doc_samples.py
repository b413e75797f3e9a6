"""Print every C++ sample of the manual as one source file, for the compiler to check.

A sample that begins with #include stands at file scope. Any other is the body of a function, in
which the names that the manual takes for granted are declared.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
GRANTED = """
#include <iostream>
#include <mensura/mensura.hpp>
#include <mensura/mpi/fit.hpp>
extern mensura::Matrix<float> x, queries, weights;
extern mensura::Labels y, query_labels, cameras, query_cameras;
extern mensura::Tags tags, query_tags;
extern mensura::AnyMetric<float> metric;
"""

print(GRANTED)
for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
    text = page.read_text(encoding="utf-8")
    for sample in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        line = text.count("\n", 0, sample.start(1)) + 1
        code = f'#line {line} "{page.relative_to(ROOT)}"\n{sample[1]}'
        name = f"sample_{page.stem.replace('-', '_')}_{line}"
        print(code if sample[1].startswith("#include") else f"void {name}() {{\n{code}}}")
