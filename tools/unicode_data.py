"""Prints src/text/unicode_data.hpp from Python's copy of the Unicode data.

Saved models rely on these tables, so their version is fixed. Python 3.11 has it.
"""

import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterator

VERSION = "14.0.0"
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)  # They decompose by a formula.
RARE_IDEOGRAPHS = range(0x2F800, 0x2FA20)  # Compatibility forms that no keyboard gives.
FIRST_PICTURE = 0x2600
REPLACEMENT = 0xFFFD
APOSTROPHES = "\u2018\u2019\u02bc"


def folded(letter: str) -> str:
    category = unicodedata.category(letter)
    if letter.isspace():
        return " "
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(letter, ""):
        return ""
    if letter in APOSTROPHES:
        return "'"
    if category == "Pd" or letter == "\u2212":
        return "-"
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", letter).casefold())
    return letter if parts == letter else "".join(map(folded, parts))


def folding(code: int) -> list[int] | None:
    if code in HANGUL_SYLLABLES or code in RARE_IDEOGRAPHS or folded(chr(code)) == chr(code):
        return None
    return [ord(letter) for letter in folded(chr(code))]


def combining_class(code: int) -> list[int] | None:
    return [unicodedata.combining(chr(code))] if unicodedata.combining(chr(code)) else None


def currency_sign(code: int) -> list[int] | None:
    return [] if unicodedata.category(chr(code)) == "Sc" else None


def separator(code: int) -> list[int] | None:
    """What ends a word. Pictures, such as emoji, are words themselves."""
    category = unicodedata.category(chr(code))
    is_picture = category == "So" and code >= FIRST_PICTURE and code != REPLACEMENT
    return [] if (category[0] in "PSZ" or category == "Cc") and not is_picture else None


def entries(values_of: Callable[[int], list[int] | None]) -> Iterator[str]:
    """FIRST=VALUES. With FIRST-LAST all have those; with FIRST+LAST the last value counts up."""
    code = 0
    while code <= sys.maxunicode:
        first, values = code, values_of(code)
        code += 1
        if values is None:
            continue
        step = 0 if values_of(code) == values else 1
        while values_of(code) == values[:-1] + [v + step * (code - first) for v in values[-1:]]:
            code += 1
        last = f"{'-+'[step]}{code - 1:x}" if code - 1 > first else ""
        yield f"{first:x}{last}={','.join(f'{value:x}' for value in values)}"


def main() -> None:
    if unicodedata.unidata_version != VERSION:
        sys.exit(f"This needs a Python with Unicode {VERSION}")
    print("#pragma once\n\n#include <array>\n")
    print(f"// From Unicode {VERSION}, by tools/unicode_data.py. `CodeTable` reads them.\n")
    print("namespace mensura::detail::unicode_data {\n\n// clang-format off")
    for table in folding, combining_class, currency_sign, separator:
        lines = textwrap.wrap(" ".join(entries(table)), 97, break_on_hyphens=False)
        print(f"inline constexpr std::array<const char*, {len(lines)}> {table.__name__}{{")
        print(",\n".join(f'"{line}"' for line in lines) + "};")
    print("// clang-format on\n\n}  // namespace mensura::detail::unicode_data")


if __name__ == "__main__":
    main()
