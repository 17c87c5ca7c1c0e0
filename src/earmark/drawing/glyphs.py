"""Labels in any script: drawn in an installed font that has them, or else numbered."""

import re
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+(?: [^\0-\x7f]+)*")
_USUAL_FAMILY = "DejaVu Sans"  # comes with matplotlib
# The first draws a box for everything; the others have symbols in the places of letters.
_FALSE_FAMILIES = ("Last Resort", "cm", "STIXNonUnicode")


def make_legible(figure: Figure) -> dict[str, str]:
    """Give every text a font. Returns the stand-in, such as #1, for each word that has none."""
    stand_ins: dict[str, str] = {}
    families = {_USUAL_FAMILY: None}

    def drawable(match: re.Match[str]) -> str:
        needed = [_family_with(character) for character in match[0]]
        if not all(needed):
            return stand_ins.setdefault(match[0], f"#{len(stand_ins) + 1}")
        families.update(dict.fromkeys(needed))
        return match[0]

    # A tick's text is set anew from its axis whenever the figure is drawn.
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        places = axis.get_majorticklocs()
        given = axis.get_major_formatter().format_ticks(list(places))
        if (shown := [_BEYOND_ASCII.sub(drawable, label) for label in given]) != given:
            axis.set_ticks(places, shown)
    texts = figure.findobj(Text)
    for text in texts:
        text.set_text(_BEYOND_ASCII.sub(drawable, text.get_text()))
    for text in texts if len(families) > 1 else ():
        text.set_fontfamily(list(families))
    return stand_ins


def explain(stand_ins: dict[str, str]) -> str:
    """The key to the stand-ins, for a page or a file, which any viewer can show."""
    return " ".join(f"{number} stands for {word}." for word, number in stand_ins.items())


@cache
def _family_with(character: str) -> str:
    """The name of a font family that draws `character`; empty if there is none."""
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: (font.name != _USUAL_FAMILY, font.name)):
        is_regular = (font.style, font.weight) == ("normal", 400)
        usable = is_regular and not font.name.startswith(_FALSE_FAMILIES)
        if usable and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return ""
