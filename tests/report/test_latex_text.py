import shutil
import subprocess

import pandas as pd
import pytest

from carryover.report.latex import macros
from carryover.report.latex_text import breakable, escape, labels

# A study's name, and the key that the docs say to type for it.
KEYS = {
    "étude β": "étude β",
    "étude γ": "étude γ",
    "e\N{COMBINING ACUTE ACCENT}te\N{COMBINING ACUTE ACCENT}": "été",
    "研究🙂": "研究🙂",
    "100-": "100-",
    "100%": "100(U+0025)",
    "100&": "100(U+0026)",
    "100(U+0025)": "100(U+0028)U+0025)",
    "a b": "a b",
    "a  b": "a (U+0020)b",
    "{\\x#": "(U+007B)(U+005C)x(U+0023)",
}


def test_text_stays_text():
    assert escape("a_b & 5% $x$ #1") == r"a\_b \& 5\% \$x\$ \#1"
    assert escape(r"\input") == r"\textbackslash{}input"
    assert escape("a--b") == "a-{}-b"
    assert escape("é脚") == r"\'{e}(U+811A)"


@pytest.mark.parametrize("word", ["atl@sigma=0.5@ppo.rate=1e-05", "W" * 41, "@@@" + "@a" * 9 + "@"])
def test_a_long_word_breaks_and_loses_no_character(word):
    pieces = breakable(word).split(r"\allowbreak{}")
    assert "".join(pieces) == word and max(map(len, pieces)) <= 12


@pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs LaTeX")
def test_each_name_has_a_key_of_its_own_that_compiles(tmp_path):
    preamble, body = [], []
    for number, (name, key) in enumerate(KEYS.items(), 1):
        row = {"task": "t", "method": "m", "metric": "area", "value": number, "low": 0, "high": 0}
        preamble.append(macros(name, {"summary": pd.DataFrame([row]), "claims": pd.DataFrame()}))
        label = labels("tab", name, "results").partition("}")[0] + "}"
        body.append(
            rf"\section{{is \result{{{key}/t/m/area}}}}{label} and \ref{{tab:{key}/results}}."
        )
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}"
        + "".join(preamble)
        + r"\begin{document}\tableofcontents "
        + "\n".join(body)
        + r"\end{document}",
        encoding="utf-8",
    )
    options = {"cwd": tmp_path, "check": True, "capture_output": True}
    for _ in range(2):
        subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], **options)
    text = subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], **options).stdout.decode()
    for number in range(1, len(KEYS) + 1):
        assert f"{number} is {number} and {number}." in " ".join(text.split())


def test_a_key_between_backticks_is_set_as_code():
    text = "Write `seeds: {up_to: 40}` now."
    wanted = r"Write \texttt{seeds: \ensuremath{\{}up\_to: 40\ensuremath{\}}} now."
    assert escape(text) == breakable(text) == wanted
