"""A figure that follows its controls. Every lesson's explorer is one of these."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from io import BytesIO
from typing import Any

import ipywidgets
import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..plots.style import STYLE, WIDTH

__all__ = ["Explorer"]

Update = Callable[..., str]

# Given no height for a title, matplotlib measures every tick label to find one, at each repaint.
_STYLE: dict[Any, Any] = STYLE | {"axes.titley": 1.0}


class Explorer:
    """Labelled controls, a picture and a sentence, kept in step.

    One figure is drawn once and then only has its artists changed, which takes half the time
    of drawing anew. Without a kernel, the picture for the starting values is shown.

    Parameters
    ----------
    draw : callable
        ``draw(figure)`` creates the axes and artists, and returns ``update``. That function takes
        the controls' values as keywords, moves the artists, and returns a sentence that states
        the result. The same values must give the same picture, whatever came before.
        ``draw`` may name what never changes to `hold_still`, which halves the time again.
    controls : dict
        From the keywords of ``update`` to controls made by `slider`, `choice` or `number_box`.
    height : float
        The figure's height in inches. The default fits a slide, with two rows of controls.
    """

    def __init__(
        self,
        draw: Callable[[Figure], Update],
        controls: Mapping[str, Any],
        *,
        height: float = 3.2,
    ) -> None:
        self.controls = dict(controls)
        self.picture = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        self.readout = ipywidgets.HTML()
        self.sentence = ""
        with mpl.rc_context(_STYLE):
            self.figure = Figure(figsize=(WIDTH, height))
            self._canvas = FigureCanvasAgg(self.figure)
            self._update = draw(self.figure)
            self._update(**self._values())
            self.figure.draw_without_rendering()
            # Laying out again would cost as much as drawing, and make the axes jump.
            self.figure.set_layout_engine("none")
            self._canvas.get_renderer().clear()
            for artist in self.figure.findobj(Artist.get_animated):
                self.figure.draw_artist(artist)
        self._still = self._pixels().copy()
        self._repaint()

        for control in self.controls.values():
            control.observe(self._repaint, names="value")
        row = ipywidgets.Box(
            list(self.controls.values()), layout={"flex_flow": "row wrap", "max_width": "980px"}
        )
        self.widget = ipywidgets.VBox(
            [row, self.picture, self.readout], layout={"align_items": "flex-start"}
        )

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _pixels(self) -> Image.Image:
        return Image.frombuffer("RGBA", self._canvas.get_width_height(), self._canvas.buffer_rgba())

    def _repaint(self, change: Any = None) -> None:
        try:
            with mpl.rc_context(_STYLE):
                self.sentence = self._update(**self._values())
                self._canvas.draw()
        except Exception as error:
            # A callback's exception reaches only JupyterLab's log, and the old picture would stay.
            self.picture.layout.visibility = "hidden"
            self.readout.value = escape(f"No picture for these settings: {error}")
            raise
        png = BytesIO()
        pixels = Image.alpha_composite(self._pixels(), self._still)
        pixels.convert("RGB").save(png, "png", compress_level=1)
        self.picture.value = png.getvalue()
        self.picture.layout.visibility = None
        self.readout.value = (
            f'<p role="status" style="max-width: 980px; line-height: 1.4; margin: 0.3em 0">'
            f"{escape(self.sentence)}</p>"
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        still = {"image/png": bytes(self.picture.value), "text/plain": self.sentence}
        return {**self.widget._repr_mimebundle_(**options), **still}


def hold_still(*parts: Artist) -> None:
    """Have an explorer draw these parts once, and lay them over each of its pictures.

    Axes stand for their ticks, axis labels and legend, which are most of the work of drawing.
    """
    for part in parts:
        held = (part.xaxis, part.yaxis, part.get_legend()) if isinstance(part, Axes) else (part,)
        for artist in filter(None, held):
            artist.set_animated(True)  # matplotlib's mark for what its caller will draw


def slider(label: str, low: float, high: float, value: float, step: float = 1) -> Any:
    """Return a slider. It gives whole numbers when all four numbers are of type int."""
    if all(isinstance(x, int) for x in (low, high, value, step)):
        return ipywidgets.IntSlider(value, low, high, step, **_labelled(label))
    decimals = len(f"{step:f}".rstrip("0").partition(".")[2])
    return ipywidgets.FloatSlider(
        value, min=low, max=high, step=step, readout_format=f".{decimals}f", **_labelled(label)
    )


def choice(label: str, options: Mapping[str, Any] | Sequence[Any], value: Any = None) -> Any:
    """Return a drop-down list. A dict maps what the reader sees to what ``update`` receives."""
    listed = list(options.items()) if isinstance(options, Mapping) else list(options)
    start = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=listed, **start, **_labelled(label))


def number_box(label: str, low: int, high: int, value: int) -> Any:
    """Return a box in which to type a whole number."""
    return ipywidgets.BoundedIntText(value, low, high, **_labelled(label))


def _labelled(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "215px"},
        "layout": {"width": "480px"},
    }
