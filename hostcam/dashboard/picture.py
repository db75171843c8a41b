"""The picture's part of the screen."""

from rich.cells import cell_len, set_cell_size

from hostcam.dashboard import graphics
from hostcam.dashboard.graphics import Graphics
from hostcam.dashboard.halfblocks import HalfBlocks
from hostcam.dashboard.layout import Area, fit
from hostcam.dashboard.screen import Screen, line
from hostcam.render.canvas import LEGIBLE_WIDTH, Canvas
from hostcam.render.drawing import Caption
from hostcam.render.text import printable

_MOST_CAPTIONS = 12  # more would hide the picture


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
        if rendered := canvas.render(area.width, area.height * 2):
            image, captions = rendered
            placed = [(_place(caption, area), caption) for caption in captions[-_MOST_CAPTIONS:]]
            self._screen.add(self._cells.draw(image, area, [place for place, _ in placed]))
            for place, (_, text, (blue, green, red)) in placed:
                text = set_cell_size(printable(text), place.width)
                self._screen.write(place, line((text, f"black on rgb({red},{green},{blue})")))

    def _draw_pixels(self, canvas: Canvas, area: Area) -> None:
        # The terminal enlarges for free. Only a small input is enlarged here, to keep text sharp.
        width = min(area.width * self.method.cell[0], max(canvas.width, LEGIBLE_WIDTH))
        image = canvas.finished(width)
        if image is not None and self.method.protocol == "kitty":
            self._kitty_pictures += 1
            self._screen.add(graphics.kitty_picture(image, area, self._kitty_pictures))
        elif image is not None:
            self._screen.add(graphics.iterm2_picture(image, area))


def _place(caption: Caption, area: Area) -> Area:
    """On the row above the box's top edge, kept inside the picture."""
    x, y = caption.corner
    width = min(cell_len(printable(caption.text)), area.width)
    return Area(area.row + max(0, (y - 1) // 2), area.column + min(x, area.width - width), width, 1)
