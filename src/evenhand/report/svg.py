"""A plot as an ``<svg>`` element for use inside a page.

Matplotlib's own ``savefig`` takes the form of text and the salt of ids from its process-wide settings.
"""

import io
import re
from typing import Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

from evenhand.report.document import Plot
from evenhand.report.figures import draw

_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}
_FONT = {"family": "DejaVu Sans", "style": "normal", "variant": "normal", "stretch": "normal"}


class _Renderer(RendererSVG):
    """Leaves text to the browser, which sets it in the page's font."""

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        """A wide letter stands in for each one that the font lacks, of which matplotlib would warn."""
        font = get_font(findfont(prop))
        known = "".join(letter if font.get_char_index(ord(letter)) else "W" for letter in s)
        return super().get_text_width_height_descent(known, prop, ismath)

    def draw_text(  # type: ignore[override]
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any, mtext: Any
    ) -> None:
        anchor, share = _ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        width, _, _ = self.get_text_width_height_descent(s, prop, ismath)
        font = f"font-size: {prop.get_size():g}px; font-weight: {prop.get_weight()}"
        style = f"{font}; text-anchor: {anchor}; fill: {to_hex(gc.get_rgb())}"
        place = f"translate({x:.3f} {y:.3f}) rotate({-angle:zg})"
        self.writer.element("text", s, x=f"{share * width:.3f}", style=style, transform=place)


class _Canvas(FigureCanvasBase):
    """The layout measures text with the renderer that will draw it."""

    renderer: _Renderer

    def get_renderer(self) -> _Renderer:
        return self.renderer


def render(plot: Plot, prefix: str) -> str:
    """It has no style sheet or address, and its ids are ``prefix`` with a number."""
    figure = draw(plot)
    figure.set_dpi(72)
    for text in figure.findobj(Text):
        text.set(**_FONT)
    buffer = io.StringIO()
    canvas = _Canvas(figure)
    width, height = figure.bbox.size
    canvas.renderer = _Renderer(width, height, buffer)
    figure.draw(canvas.renderer)
    canvas.renderer.finalize()
    body = buffer.getvalue().partition("</defs>")[2]  # after the prologue, the metadata and the style sheet
    body = re.sub(r'(?<=<g) id="[^"]*"', "", body)
    for number, name in enumerate(re.findall(r'<(?:path|clipPath) id="(\w+)"', body)):
        body = body.replace(name, f"{prefix}-{number}")
    return f'<svg viewBox="0 0 {width:g} {height:g}">{body}'
