"""Drive every control of every explorer to its ends."""

from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image

import coursekit as ck
from coursekit.plots.style import STYLE
from coursekit.widgets.explorer import hold_still, slider

EXPLORERS = [name for name in ck.widgets.__all__ if name.endswith("_explorer")]


def shown(explorer):
    return bytes(explorer.picture.value), explorer.readout.value


def pixels(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"), dtype=int)


def drawn_whole(explorer):
    """Have matplotlib draw every part of the figure, those that are held still included."""
    png = BytesIO()
    with mpl.rc_context(STYLE):
        explorer.figure.savefig(png)
    return pixels(png.getvalue())


def settings(control):
    if hasattr(control, "options"):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    return [control.min, control.max]


@pytest.mark.parametrize("name", EXPLORERS)
def test_each_control_repaints_and_nothing_stale_remains(name):
    explorer = getattr(ck.widgets, name)()
    assert len(explorer.controls) >= 2
    start = shown(explorer)
    for control in explorer.controls.values():
        assert control.description
        first = control.value
        for value in settings(control):
            before, moved = shown(explorer), value != control.value
            control.value = value
            assert (shown(explorer) != before) == moved, (control.description, value)
            assert " nan" not in explorer.sentence
        control.value = first
        assert shown(explorer) == start, f"{control.description} left a trace"


@pytest.mark.parametrize("name", EXPLORERS)
def test_all_controls_at_their_ends_together(name):
    explorer = getattr(ck.widgets, name)()
    controls = list(explorer.controls.values())
    for ends in ([0, 0], [-1, 0], [-1, -1], [0, -1]):
        for i, control in enumerate(controls):
            control.value = settings(control)[ends[i % 2]]
            assert explorer.sentence and " nan" not in explorer.sentence
        assert abs(pixels(explorer.picture.value) - drawn_whole(explorer)).max() <= 3


@pytest.mark.parametrize("held", [False, True])
def test_ticks_follow_the_limits_unless_they_are_held_still(held):
    def draw(figure):
        ax = figure.subplots()
        hold_still(*[ax] * held)
        return lambda top: str(ax.set_ylim(0, top))

    explorer = ck.widgets.Explorer(draw, {"top": slider("Top", 1, 9, 1)})
    explorer.controls["top"].value = 7
    assert (pixels(explorer.picture.value) == drawn_whole(explorer)).all() != held
