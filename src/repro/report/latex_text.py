"""Turn any text into LaTeX that pdflatex sets as that text, and estimate how wide it will be."""

import functools
import re
import unicodedata

LONGEST_WORD = 8.0  # in em; a longer word, such as a path, may be broken anywhere

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_MATHS = (
    {chr(ord("α") + n): f"\\{name}" for n, name in enumerate(_GREEK.split())}
    | {"ο": "o", "Γ": r"\Gamma", "Δ": r"\Delta", "Θ": r"\Theta", "Λ": r"\Lambda", "Ξ": r"\Xi"}
    | {"Π": r"\Pi", "Σ": r"\Sigma", "Φ": r"\Phi", "Ψ": r"\Psi", "Ω": r"\Omega", "µ": r"\mu"}
    | {"−": "-", "±": r"\pm", "×": r"\times", "÷": r"\div", "·": r"\cdot", "‖": r"\|"}
    | {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty", "√": r"\surd"}
    | {"→": r"\rightarrow", "←": r"\leftarrow", "∈": r"\in", "∂": r"\partial", "∇": r"\nabla"}
    | {"°": r"^\circ", "ℓ": r"\ell", "•": r"\bullet"}
)
_COMMANDS = (
    {character: f"${maths}$" for character, maths in _MATHS.items()}
    | {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {'"': r'\texttt{"}', "`": r"\`{}"}  # the default font has curly quotes in their places
    | {"[": "{[}", "*": "{*}"}  # after a line break, LaTeX would read these as its arguments
    | {"–": "{--}", "—": "{---}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}"}
    | {"…": r"\dots{}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "ı": r"\i{}"}
    | {"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "§": r"\S{}", "†": r"\dag{}"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}

# Widths in Computer Modern, in em, rounded up. Any other character counts as 1.2.
_WIDTHS = {
    character: width
    for characters, width in (
        ("il.,:;'![]|", 0.28),
        (" -jf", 0.34),
        ("rst()I", 0.4),
        ("cez", 0.45),
        ("0123456789ago/$*?{}\\^`", 0.5),
        ('bdhknpquvxyJS_"', 0.56),
        ("ABCDEFGHKLNOPQRTUVXYZw+−=<>&@~", 0.79),
        ("m%#", 0.84),
    )
    for character in characters
}


def escape(text: str, longest_word: float = LONGEST_WORD) -> str:
    """Write text so that none of it is read as a command."""
    words = (_pieces(word, longest_word) for word in _words(text))
    return " ".join(r"\allowbreak{}".join(map(_escape_piece, pieces)) for pieces in words)


def width(text: str) -> float:
    """Estimate the width of text on one line, in em."""
    return sum(map(_width, " ".join(_words(text))))


def least_width(text: str) -> float:
    """Estimate the width of the narrowest column that text fits in, in em."""
    return max((width(piece) for word in _words(text) for piece in _pieces(word)), default=0)


def _words(text: str) -> list[str]:
    """Split text into words, in which a hyphen that stands for a minus sign becomes one."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", unicodedata.normalize("NFC", text)).split()


def _pieces(word: str, longest: float = LONGEST_WORD) -> list[str]:
    """Split a word at the places where a line may break."""
    if width(word) <= longest:
        return [word]
    if len(parts := re.split(r"(?<=\w[-/_=])(?=\w)", word)) > 1:
        return [piece for part in parts for piece in _pieces(part, longest)]
    pieces = [""]
    for character in word:
        if pieces[-1] and width(pieces[-1] + character) > LONGEST_WORD / 2:
            pieces.append("")
        pieces[-1] += character
    return pieces


def _escape_piece(piece: str) -> str:
    return "".join(
        "-{}" if piece.startswith("--", n) else _command(character) or _unknown(character)
        for n, character in enumerate(piece)
    )


def _command(character: str) -> str | None:
    """Return what sets a character in LaTeX's default fonts, or None if nothing does."""
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii():
        return character if character.isprintable() else None
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
    plain = unicodedata.normalize("NFKC", character)
    if script and len(plain) == 1 and (command := _command(plain)):
        return f"{script}{{{command}}}"
    return None


def _unknown(character: str) -> str:
    """Print a code point under pdflatex, and the character itself under XeLaTeX or LuaLaTeX."""
    code = "{[}" + _code_point(character) + "]"
    if not character.isprintable():
        return code
    return rf"\ifdefined\Umathchar {character}\else{code}\fi{{}}"


def _code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


@functools.cache
def _width(character: str) -> float:
    if _command(character) is None:
        return width(f"[{_code_point(character)}]")
    return _WIDTHS.get(character, 1.2)
