"""Opens pictures, and brings them to the size and format that every provider takes."""

import io
import math
import warnings

from PIL import Image, ImageOps

from agentcli.errors import DocumentError

# Pillow knows many more, some of which it hands to other programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "GIF", "BMP")
_LONGEST_SIDE = 1568
_MOST_PIXELS = 1_900_000
_LARGEST_PNG = 400_000  # bytes
_ICON_SIDE, _ICON_PIXELS = 40, 100 * 100


def open_image(data: bytes) -> Image.Image:
    """Only its header is read."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise DocumentError("it has too many pixels to be opened: save a smaller copy") from error
    except (OSError, ValueError) as error:
        raise DocumentError("it is damaged, or is no PNG, JPEG, WebP, TIFF, GIF or BMP picture") from error


def is_icon(width: float, height: float) -> bool:
    """Whether a picture of so many pixels is a bullet, a rule or the like."""
    return min(width, height) < _ICON_SIDE or width * height < _ICON_PIXELS


def is_icon_file(data: bytes) -> bool:
    try:
        return is_icon(*open_image(data).size)
    except DocumentError:
        return False


def as_seen(image: Image.Image) -> Image.Image:
    """Upright, in RGB, and on white where it is transparent."""
    try:
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):  # converting would clip it to white
            image = image.convert("I").point(lambda value: value / 256)
        if not image.has_transparency_data:
            return image.convert("RGB")
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    except (OSError, ValueError, SyntaxError) as error:
        raise DocumentError(f"it is damaged ({error})") from error


def scale_to_fit(width: float, height: float) -> float:
    return min((_LONGEST_SIDE - 1) / max(width, height), math.sqrt(_MOST_PIXELS / (width * height)))


def encoded(image: Image.Image) -> bytes:
    """A PNG, which keeps thin lines sharp, or a JPEG where that would be large."""
    scale = scale_to_fit(*image.size)
    if scale < 0.99 or max(image.size) > _LONGEST_SIDE:
        size = max(int(image.width * scale), 1), max(int(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.LANCZOS)

    image.info.clear()  # such as where a photo was taken
    image.save(saved := io.BytesIO(), "PNG", compress_level=3)
    if saved.tell() > _LARGEST_PNG:
        image.save(saved := io.BytesIO(), "JPEG", quality=85)
    return saved.getvalue()
