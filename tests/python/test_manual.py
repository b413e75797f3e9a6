"""Follows each page of the manual as it stands, and checks the output that it shows."""

import os
import re
import subprocess
import sys
import types
import zlib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
NUMBER = r"(?<![A-Za-z\d.])(-?\d+(?:\.\d+)?(?:e-?\d+)?)"


class SentenceTransformer:
    """In place of a network: the sum of a random vector for each word, and one for being prose."""

    def __init__(self, name):
        self.vectors = np.random.default_rng(0).normal(size=(4096, 48))

    def encode(self, texts):
        places = [[zlib.crc32(w.encode()) % 4096 for w in re.findall("[a-z]+", t)] for t in texts]
        rows = np.array([self.vectors[[0, *set(some)]].sum(axis=0) for some in places])
        return rows + 6 * self.vectors[1] * np.array([["def " not in t] for t in texts])


def blocks(page):
    """The language, the first line's number and the text of each."""
    text = (ROOT / page).read_text(encoding="utf-8")
    for block in re.finditer(r"^```([\w ]*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        yield block[1], text.count("\n", 0, block.start(2)) + 1, block[2]


def is_like(shown, printed):
    """The words are equal, and the numbers as near as another processor or seed leaves them."""
    if shown.endswith(" ..."):  # The rest of the line is left out.
        shown = shown.removesuffix(" ...")
        printed = " ".join(printed.split()[: len(shown.split())])
    ours, theirs = (re.split(NUMBER, " ".join(line.split())) for line in (shown, printed))
    numbers = [list(map(float, parts[1::2])) for parts in (ours, theirs)]
    return ours[::2] == theirs[::2] and np.allclose(*numbers, rtol=0.1, atol=0.03)


def test_a_changed_word_or_number_is_noticed():
    assert is_like("good  0.71 of C17", "good 0.73 of C17")
    assert not any(is_like("good 0.71", other) for other in ("bad 0.71", "good 0.5", "good"))


@pytest.mark.filterwarnings("ignore::mensura.DataWarning")
@pytest.mark.parametrize("page", PAGES)
def test_page(page, tmp_path, monkeypatch, capfd):
    programs = Path(os.environ["MENSURA"]).parent
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    stand_in = types.SimpleNamespace(SentenceTransformer=SentenceTransformer)
    monkeypatch.setitem(sys.modules, "sentence_transformers", stand_in)
    names = {}
    for language, line, text in blocks(page):
        if language in ("text", "text varies"):
            printed = iter(capfd.readouterr().out.splitlines())
            for shown in text.splitlines():
                shown = shown if language == "text" else f"{shown.split()[0]} ..."
                assert shown == "..." or any(is_like(shown, each) for each in printed), shown
            continue
        capfd.readouterr()
        if language == "python":
            exec(compile("\n" * (line - 1) + text, str(ROOT / page), "exec"), names)
        elif language == "sh":
            subprocess.run(["bash", "-euc", text], check=True, stderr=subprocess.STDOUT)
        elif language == "cpp":
            subprocess.run([programs / "mensura-manual", f"{page}:{line}"], check=True)
        else:
            # tests/package and .ci/run run the first two, and the last needs PyTorch.
            assert language in ("console", "cmake", "python skip")


def test_the_readme_shows_the_example_programs():
    shown = [text for language, _, text in blocks("README.md") if language == "cpp"]
    assert shown == [
        (ROOT / f"examples/{name}.cpp").read_text() for name in ("three_methods", "quickstart")
    ]


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```", "", (ROOT / page).read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
