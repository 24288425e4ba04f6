"""Assemble traced outlines into the tables of a TrueType font."""

import io
import re
import zlib

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables._g_l_y_f import Glyph as TrueTypeGlyph

from ..text.normalization import is_ideograph, is_kana
from .outlines import Curves, draw_outlines

EM, ASCENT, DESCENT = 1000, 880, 120
_SIDE_BEARING = 45  # on each side of a proportional glyph
_LINE_THICKNESS = 50
_CHINESE_LANGUAGE_IDS = (0x0804, 0x0404, 0x0C04)  # Windows: mainland China, Taiwan, Hong Kong
_LATIN_CODE_PAGE, _JAPANESE_CODE_PAGE, _CHINESE_CODE_PAGES = 1, 1 << 17, 1 << 18 | 1 << 20
_GASP_SMOOTH = 0x000A  # grayscale and symmetric smoothing, with no grid fitting: the outlines are not hinted


def _create_notdef_glyph() -> TrueTypeGlyph:
    """A hollow box."""
    pen = TTGlyphPen(None)
    for inset, direction in ((0, 1), (_LINE_THICKNESS, -1)):
        left, bottom, right, top = 150 + inset, inset, EM - 150 - inset, 760 - inset
        first, *others = [(left, bottom), (left, top), (right, top), (right, bottom)][::direction]
        pen.moveTo(first)
        for point in others:
            pen.lineTo(point)
        pen.closePath()
    return pen.glyph()


class TrueTypeFont:
    """Glyphs are added as curves on the unit em square, with y pointing down."""

    def __init__(self) -> None:
        self._glyphs: dict[str, TrueTypeGlyph] = {}
        self._advances: dict[str, int] = {}
        self._character_map = {0x20: "space", 0xA0: "space", 0x3000: "ideographicspace"}
        self._vertical_forms: dict[str, str] = {}
        self._store_glyph(".notdef", _create_notdef_glyph(), EM)
        self._store_glyph("space", TTGlyphPen(None).glyph(), EM // 3)
        self._store_glyph("ideographicspace", TTGlyphPen(None).glyph(), EM)

    def add_glyph(self, char: str, curves: Curves, is_proportional: bool = False) -> None:
        name = self._character_map[ord(char)] = f"u{ord(char):04X}"
        self._draw_glyph(name, curves, is_proportional)

    def add_vertical_form(self, char: str, curves: Curves) -> None:
        base_name = self._character_map[ord(char)]
        name = self._vertical_forms[base_name] = f"{base_name}.vert"
        self._draw_glyph(name, curves, is_proportional=False)

    def _draw_glyph(self, name: str, curves: Curves, is_proportional: bool) -> None:
        left, advance = 0.0, EM
        if is_proportional:
            xs = np.concatenate(curves)[:, 0] * EM
            left, advance = _SIDE_BEARING - xs.min(), round(np.ptp(xs)) + 2 * _SIDE_BEARING
        pen = TTGlyphPen(None)
        draw_outlines(curves, np.array([[EM, 0, left], [0, -EM, ASCENT]]), pen, 0)
        self._store_glyph(name, pen.glyph(), advance)

    def _store_glyph(self, name: str, glyph: TrueTypeGlyph, advance: int) -> None:
        glyph.recalcBounds(None)
        self._glyphs[name], self._advances[name] = glyph, advance

    def compile(self, family_name: str, description: str) -> bytes:
        glyphs, builder = self._glyphs, FontBuilder(EM, isTTF=True)
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap(self._character_map)
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics({name: (self._advances[name], glyph.xMin) for name, glyph in glyphs.items()})
        builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT, caretSlopeRise=1, caretSlopeRun=0)
        builder.setupVerticalMetrics({name: (EM, ASCENT - glyph.yMax) for name, glyph in glyphs.items()})
        builder.setupVerticalHeader(ascent=EM // 2, descent=-EM // 2, caretSlopeRise=0, caretSlopeRun=1)
        self._set_names(builder, family_name, description)
        if self._vertical_forms:
            rules = "".join(f"sub {base} by {vertical};" for base, vertical in self._vertical_forms.items())
            builder.addOpenTypeFeatures(
                "".join(f"languagesystem {script} dflt;" for script in ("DFLT", "hani", "kana", "latn"))
                + f"lookup vertical {{{rules}}} vertical;"
                + "".join(f"feature {tag} {{lookup vertical;}} {tag};" for tag in ("vert", "vrt2"))
            )
        self._set_os2_table(builder)
        builder.setupPost(underlinePosition=-DESCENT, underlineThickness=_LINE_THICKNESS)
        gasp = builder.font["gasp"] = newTable("gasp")
        gasp.version, gasp.gaspRange = 1, {0xFFFF: _GASP_SMOOTH}
        builder.save(data := io.BytesIO())
        return data.getvalue()

    @staticmethod
    def _set_names(builder: FontBuilder, family_name: str, description: str) -> None:
        # The checksum keeps apart fonts whose names differ only outside ASCII.
        ascii_name = re.sub("[^A-Za-z0-9]", "", family_name) or "Calli"
        postscript_name = f"{ascii_name}{zlib.crc32(family_name.encode()):08X}-Regular"
        names = {
            "familyName": family_name,
            "styleName": "Regular",
            "uniqueFontIdentifier": postscript_name,
            "fullName": family_name,
            "version": "Version 1.000",
            "psName": postscript_name,
            "description": description,
        }
        builder.setupNameTable(names, mac=False)
        for language_id in _CHINESE_LANGUAGE_IDS if any(map(is_ideograph, family_name)) else ():
            for name_id, text in ((1, family_name), (2, "Regular"), (4, family_name)):
                builder.font["name"].setName(text, name_id, 3, 1, language_id)

    def _set_os2_table(self, builder: FontBuilder) -> None:
        has_kana = any(is_kana(chr(code)) for code in self._character_map)
        builder.setupOS2(
            version=4,
            sTypoAscender=ASCENT,
            sTypoDescender=-DESCENT,
            usWinAscent=max(ASCENT, *(glyph.yMax for glyph in self._glyphs.values())),  # Windows clips ink beyond
            usWinDescent=max(DESCENT, *(-glyph.yMin for glyph in self._glyphs.values())),
            sxHeight=self._get_height("x", 480),
            sCapHeight=self._get_height("H", 700),
            yStrikeoutPosition=ASCENT - EM // 2 + _LINE_THICKNESS // 2,
            yStrikeoutSize=_LINE_THICKNESS,
            **{f"y{kind}{axis}Size": 600 for kind in ("Subscript", "Superscript") for axis in "XY"},
            ySubscriptYOffset=DESCENT,
            ySuperscriptYOffset=350,
            fsType=0,
            fsSelection=0x40 | 0x80,  # REGULAR and USE_TYPO_METRICS
            achVendID="NONE",
            # Without the Chinese code pages, Word substitutes another font.
            ulCodePageRange1=_LATIN_CODE_PAGE | _CHINESE_CODE_PAGES | _JAPANESE_CODE_PAGE * has_kana,
        )

    def _get_height(self, char: str, default: int) -> int:
        name = self._character_map.get(ord(char))
        return self._glyphs[name].yMax if name else default
