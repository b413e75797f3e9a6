"""Print every C++ sample of the manual as one source file.

A sample that begins with #include stands in a namespace. Any other is the body of a function, in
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

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]

print(GRANTED)
count = 0
for page in sorted(PAGES):
    text = page.read_text(encoding="utf-8")
    for sample in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        count += 1
        line = text.count("\n", 0, sample.start(1)) + 1
        code = f'#line {line} "{page.relative_to(ROOT)}"\n{sample[1]}'
        if sample[1].startswith("#include"):
            # Several may have a main function, or a type of one name.
            includes = re.findall(r"^#include .*\n", sample[1], re.MULTILINE)
            body = re.sub(r"^#include .*", "", code, flags=re.MULTILINE)
            print(f"{''.join(includes)}namespace sample_{count} {{\n{body}}}")
        else:
            print(f"void sample_{count}() {{\n{code}}}")
