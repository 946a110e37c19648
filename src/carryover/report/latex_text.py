"""Plain text as LaTeX that needs no package and no particular font encoding."""

import re
import unicodedata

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
    "…": r"\ldots{}",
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
    "′": "'",
    "ε": r"\varepsilon",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    **{c: "\\" + unicodedata.name(c).split()[-1].lower() for c in "αβγδζηθκμνξπρστφχψω"},
    **{c: "\\" + unicodedata.name(c).split()[-1].title() for c in "ΓΔΘΠΣΦΨΩ"},
}
_LONG_WORD = re.compile(r"\S{13,}")
_SHORT = re.compile(r"^.{1,12}$|.{1,4}")
_JOINT = re.compile(r"(?<=[_=/.-])(?=[A-Za-z])|(?=@)")


def escape(text: str) -> str:
    pieces = [_character(character) for character in text]
    # Two hyphens would become a dash.
    return "".join(piece + "{}" * (text[at : at + 2] == "--") for at, piece in enumerate(pieces))


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character in _MATHS:
        return f"\\ensuremath{{{_MATHS[character]}}}"
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    base = [c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)]
    if base == [character]:
        return f"(U+{ord(character):04X})"
    return "".join(map(_character, base))


def unbreakable(word: str) -> list[str]:
    """The pieces between which a word may break. None is longer than twelve characters."""
    if not _LONG_WORD.fullmatch(word):
        return [word]
    return [part for piece in _JOINT.split(word) for part in _SHORT.findall(piece)]


def breakable(text: str) -> str:
    """Escape `text`, and let its long words break."""
    words = (r"\allowbreak{}".join(map(escape, unbreakable(word))) for word in text.split())
    return " ".join(words)


def ems(text: str) -> float:
    """A width that Computer Modern and Times both stay under."""
    return sum(map(_width, text))


def _width(character: str) -> float:
    if character in "il.,:;'[]!| ":
        return 0.34
    if character in "fjrst()-":
        return 0.41
    if character in "mw%@MW":
        return 1.06 if character.isupper() else 0.86
    if character.isascii() and (character.islower() or character.isdigit()):
        return 0.55
    return (
        0.82
        if character.isascii() or character in _MATHS | _SPECIAL
        else 0.7 * len(escape(character))
    )
