"""Users' labels are drawn as they were typed."""

import warnings

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

from cellabc import fonts
from cellabc.imaging.overlay import Overlay
from cellabc.report.style import new_figure, save_figure

# Of private use, so that no font but the test's own has it.
RARE = "\U000f1234"


@pytest.fixture
def installed_font(tmp_path, monkeypatch):
    """A font that draws RARE as a solid square, beside a file that is no font."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (1000, 800), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap({ord(RARE): "square"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys((".notdef", "square"), (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular", "psName": "Squares"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "squares.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(p) for p in tmp_path.glob("*.ttf")])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    fonts._fallbacks.cache_clear()
    yield
    fonts._fallbacks.cache_clear()


def labelled_everywhere(label):
    figure, grid = new_figure(1, 1, label, synthetic=True)
    axes = grid[0, 0]
    axes.plot([0, 1], label=label)
    axes.set_xticks([0], [label])
    axes.set_title(label)
    axes.legend()
    return figure


@pytest.mark.parametrize("label", ["$10% FBS$", r"$\alpha_$ x", "a $^$ b <b>&"])
def test_dollar_signs_are_text(tmp_path, label):
    figure = labelled_everywhere(label)
    save_figure(figure, [tmp_path / "a.png", tmp_path / "a.svg"])
    assert figure.get_suptitle() == f"Synthetic data: {label}"
    assert (tmp_path / "a.svg").read_text().count(label[:5]) == 4


@pytest.mark.parametrize("word", ["Wild type $10% FBS$ ", "对照组"])
@pytest.mark.filterwarnings("ignore:Glyph")
def test_long_titles_stay_on_the_page(word):
    figure, _ = new_figure(1, 1, 15 * word, synthetic=False)
    figure.draw_without_rendering()
    assert figure.texts[0].get_window_extent().width < figure.bbox.width


def test_figures_take_missing_characters_from_an_installed_font(tmp_path, installed_font):
    with warnings.catch_warnings(action="error"):
        save_figure(labelled_everywhere(f"µ {RARE}"), [tmp_path / "a.png", tmp_path / "a.pdf"])
    assert fonts.fallback_fonts(f"µλ{RARE}\U000f1235") == {RARE: str(tmp_path / "squares.ttf")}


def test_overlays_take_missing_characters_from_an_installed_font(tmp_path, installed_font):
    overlay = Overlay(np.eye(50), 1)
    overlay.save(5 * RARE + " $1$", "", tmp_path / "a.jpg", synthetic=False)
    size = overlay.text_size
    assert np.asarray(Image.open(tmp_path / "a.jpg").convert("L"))[size, 10 : 5 * size].max() < 60
