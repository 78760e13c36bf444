"""Escape a user's text for Markdown, LaTeX, CSV and the terminal. Jinja does it for HTML."""

import re
import unicodedata

# An underscore within a word is plain text already, and names such as `mask_on_num` are common.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])(?<!_)_+(?=\w)|_+(?!\w)")
# Control codes, the marks that reverse the rest of a line, and bytes that are no text.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX_SYNTAX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After the end of a row, LaTeX would take these for its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
}


def escape_markdown(text: str) -> str:
    """Put text on one line, and escape all that Markdown or its HTML would act on."""
    escaped = _MARKDOWN_SYNTAX.sub(lambda match: "\\" + "\\".join(match[0]), text)
    return " ".join(escaped.replace("&", "&amp;").replace("<", "&lt;").split())


def escape_latex(text: str) -> str:
    """Put text on one line for pdflatex. A character that it cannot set becomes its code point."""
    return "".join(map(_latex_character, " ".join(text.split())))


def escape_formula(text: str) -> str:
    """Put an apostrophe before a CSV field that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def escape_terminal(text: str) -> str:
    """Put text on one line, with the control characters that a terminal would obey written out."""
    return escape_controls(" ".join(text.split()))


def escape_controls(text: str, keep: str = "") -> str:
    """Write out each character that a terminal would obey, but for those in `keep`."""
    return _CONTROL.sub(lambda x: x[0] if x[0] in keep else ascii(x[0])[1:-1], text)


def _latex_character(character: str) -> str:
    is_accented = "À" <= character <= "ÿ" and unicodedata.normalize("NFD", character)[0].isascii()
    if " " <= character <= "~" or is_accented:
        return _LATEX_SYNTAX.get(character, character)
    return f"U+{ord(character):04X}"
