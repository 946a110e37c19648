"""Plain text as LaTeX that needs no package and no particular font encoding."""

import re
import unicodedata
from functools import cache

from carryover.report.table import CODE

_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}"},
    # After a row's end, LaTeX would take these for an argument.
    "[": "{[}",
    "*": "{*}",
}
_MATHS = {
    **{character: character for character in "<>|"},
    "{": r"\{",
    "}": r"\}",
    "\N{MINUS SIGN}": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\le",
    "≥": r"\ge",
    "≈": r"\approx",
    "→": r"\to",
    "∞": r"\infty",
    "‖": r"\|",
    "√": r"\surd",
    "²": "^2",
    "°": r"^\circ",
    "†": r"\dagger",
    "′": "'",
    "ε": r"\varepsilon",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    **{c: "\\" + unicodedata.name(c).split()[-1].lower() for c in "αβγδζηθκμνξπρστφχψω"},
    **{c: "\\" + unicodedata.name(c).split()[-1].title() for c in "ΓΔΘΠΣΦΨΩ"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030b\u030c\u0327", "`'^~=\"rHvc", strict=True)
)
_PIECE = re.compile(r"@?[^@]{1,10}?(?:[_=/.-](?=[A-Za-z])|(?=@)|$)|@?[^@]{0,4}")
_UNSAFE = r"[^\w /.,:+=@*?()\[\]-]"


@cache
def escape(text: str) -> str:
    if code := CODE.search(text):
        before, after = text[: code.start()], text[code.end() :]
        return f"{escape(before)}\\texttt{{{escape(code[1])}}}{escape(after)}"
    pieces = [_character(character) for character in text]
    # Two hyphens would become a dash.
    return "".join(
        piece + "{}" if text[at : at + 2] == "--" else piece for at, piece in enumerate(pieces)
    )


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character in _MATHS:
        return f"\\ensuremath{{{_MATHS[character]}}}"
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    base = [c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)]
    if base == [character]:
        return f"(U+{ord(character):04X})"
    return "".join(map(_character, base))


def breakable(text: str) -> str:
    """Escape `text`, and let its words of over twelve characters break."""
    if code := CODE.search(text):
        before, after = text[: code.start()], text[code.end() :]
        return f"{breakable(before)}\\texttt{{{breakable(code[1])}}}{breakable(after)}"
    words = (_PIECE.findall(word) if len(word) > 12 else [word] for word in re.split(r"\s+", text))
    return " ".join(r"\allowbreak{}".join(map(escape, filter(None, word))) for word in words)


def caption(title: str, text: str, part: int) -> str:
    stop = "" if title[-1] in ".?!" else "."
    text = f"{title}, continued." if part else f"{title}{stop} {text}"
    # A label cannot be hyphenated, so its line may need more stretch than a paragraph allows.
    return f"\\emergencystretch=6em\n\\caption{{{breakable(text.strip())}}}"


def key_of(*parts: str) -> str:
    """The name of a macro or a label, which no other parts share.

    What LaTeX would not read as typed is written as `(U+0025)`.
    """

    def spell(match: re.Match[str]) -> str:
        is_typed = match[0].isprintable() and not match[0].isascii()
        return match[0] if is_typed else f"(U+{ord(match[0]):04X})"

    odd = re.compile(rf"{_UNSAFE}|/|\((?=U\+)|(?<= ) ")
    return "/".join(odd.sub(spell, unicodedata.normalize("NFC", part)) for part in parts)


def labels(kind: str, *parts: str) -> str:
    return f"\\label{{{kind}:{key_of(*parts)}}}"
