"""The picture's part of the screen."""

from itertools import islice

from rich.cells import cell_len

from hostcam.dashboard import graphics
from hostcam.dashboard.graphics import Graphics
from hostcam.dashboard.halfblocks import HalfBlocks
from hostcam.dashboard.layout import Area, fit
from hostcam.dashboard.outlines import in_cells, outline
from hostcam.dashboard.screen import Screen, line
from hostcam.render.canvas import Canvas
from hostcam.render.drawing import Mark, place_captions
from hostcam.render.text import printable

_CELLS_PER_CAPTION = 120  # so that captions hide about a tenth of the picture at most
_MOST_CAPTIONS = 12  # each costs time in every frame


class Picture:
    def __init__(self, screen: Screen, method: Graphics) -> None:
        self.method = method
        self._screen = screen
        self._cells = HalfBlocks(screen.colours)
        self._drawn: Canvas | None = None
        self._kitty_pictures = 0

    def aspect(self, canvas: Canvas) -> float:
        """Width over height, in a grid of cells that are taken to be twice as tall as wide."""
        cell_width, cell_height = self.method.cell
        return canvas.width / canvas.height * cell_height / (2 * cell_width)

    def remove(self) -> None:
        """Goes with clearing the screen."""
        if self._kitty_pictures:
            self._screen.add(graphics.kitty_removal())
        self._drawn = None
        self._cells.forget()

    def draw(self, canvas: Canvas | None, area: Area) -> None:
        if canvas is None or canvas == self._drawn or not (area.width and area.height):
            return
        self._drawn = canvas
        area = fit(area, self.aspect(canvas))
        if self.method.protocol == "blocks":
            self._draw_blocks(canvas, area)
        else:
            self._draw_pixels(canvas, area)

    def _draw_blocks(self, canvas: Canvas, area: Area) -> None:
        rendered = canvas.render(area.width, area.height * 2, upright_boxes=False)
        if rendered is None:
            return
        image, marks = rendered
        marks = [in_cells(mark, area) for mark in marks]
        captions = _captions(marks, area)
        covered = [place for place, _ in captions]
        self._screen.add(self._cells.draw(image, area, covered, outline(image, marks)))
        for place, mark in captions:
            blue, green, red = mark.colour
            style = f"black on rgb({red},{green},{blue})"
            self._screen.write(place, line((printable(mark.text), style)))

    def _draw_pixels(self, canvas: Canvas, area: Area) -> None:
        # The terminal enlarges for free. Only a small input is enlarged here, to keep text sharp.
        width = min(area.width * self.method.cell[0], canvas.legible_width)
        image = canvas.finished(width)
        if image is not None and self.method.protocol == "kitty":
            self._kitty_pictures += 1
            self._screen.add(graphics.kitty_picture(image, area, self._kitty_pictures))
        elif image is not None:
            self._screen.add(graphics.iterm2_picture(image, area))


def _captions(marks: list[Mark], area: Area) -> list[tuple[Area, Mark]]:
    def measure(text: str) -> tuple[int, int]:
        return cell_len(printable(text)), 1

    most = min(_MOST_CAPTIONS, 1 + area.width * area.height // _CELLS_PER_CAPTION)
    placed = place_captions(marks, (area.height, area.width), measure)
    return [
        (Area(area.row + spot.top, area.column + spot.left, spot.width, 1), mark)
        for spot, mark in islice(placed, most)
    ]
