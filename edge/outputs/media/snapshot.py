"""Which frame shows a visitor best, and its JPEG."""

from typing import NamedTuple

from edge.objects.track import Box
from edge.sources.frame import Frame

MAX_WIDTH = 1280
_QUALITY = 85
_BOX_BGR = (0, 220, 255)
_EDGE = 0.01


class Sighting(NamedTuple):
    frame: Frame
    box: Box

    @property
    def merit(self) -> float:
        """Larger is better, but something cut by the view's edge counts for less."""
        x, y, width, height = self.box
        cut = min(x, y, 1 - x - width, 1 - y - height) < _EDGE
        return width * height * (0.25 if cut else 1)

    def jpeg(self) -> bytes:
        import cv2

        full = self.frame.full()
        height, width = full.shape[:2]
        if width > MAX_WIDTH:
            width, height = MAX_WIDTH, max(round(height * MAX_WIDTH / width), 1)
        # A new array even at the same size: the page may be showing `full`.
        image = cv2.resize(full, (width, height), interpolation=cv2.INTER_AREA)
        x, y, box_width, box_height = self.box
        cv2.rectangle(
            image,
            (round(x * width), round(y * height)),
            (round((x + box_width) * width) - 1, round((y + box_height) * height) - 1),
            _BOX_BGR,
            max(width // 400, 1),
        )
        return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
