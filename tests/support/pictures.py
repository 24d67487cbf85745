"""Files with figures in them, and the pictures that a request holds."""

import base64
import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

SALES = {"2021": 120, "2022": 175, "2023": 90, "2024": 210}
PROSE = "The harbour office keeps a record of every boat that is moored here, and of the fees that its owner paid."


def photo(colour="red", size=(400, 300), kind="PNG", **options):
    Image.new("RGB", size, colour).save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def chart_picture():
    picture = Image.new("RGB", (1200, 900), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(34)
    pen.text((380, 40), "Boats sold by year", "black", font)
    for number, (year, value) in enumerate(SALES.items()):
        left = 200 + 220 * number
        pen.rectangle((left, 780 - 3 * value, left + 130, 780), "steelblue")
        pen.text((left + 30, 735 - 3 * value), str(value), "black", font)
        pen.text((left + 25, 795), year, "black", font)
    return picture


def write_prose(canvas, top=760, lines=9):
    canvas.setFont("Helvetica", 10)
    for number in range(lines):
        canvas.drawString(60, top - 13 * number, PROSE)


def draw_bars(canvas):
    canvas.line(100, 300, 480, 300)
    for number, (year, value) in enumerate(SALES.items()):
        canvas.rect(130 + 90 * number, 300, 50, value, fill=1)
        canvas.drawString(145 + 90 * number, 305 + value, str(value))
        canvas.drawString(143 + 90 * number, 286, year)


def draw_line(canvas):
    canvas.lines([(100, 300, 480, 300), (100, 300, 100, 520)])
    path = canvas.beginPath()
    for number, (year, value) in enumerate(SALES.items()):
        (path.lineTo if number else path.moveTo)(150 + 90 * number, 300 + value)
        canvas.drawString(143 + 90 * number, 286, year)
    canvas.drawPath(path)


def draw_pie(canvas):
    for start, extent in ((0, 100), (100, 60), (160, 200)):
        canvas.wedge(180, 290, 400, 510, start, extent)


def draw_boxes(canvas):
    for left, bottom, name in ((240, 460, "Master"), (120, 300, "Pilots"), (360, 300, "Clerks")):
        canvas.rect(left, bottom, 100, 40)
        canvas.drawString(left + 30, bottom + 16, name)
    for line in ((290, 460, 290, 400), (170, 400, 410, 400), (170, 400, 170, 340), (410, 400, 410, 340)):
        canvas.line(*line)


def draw_photo(canvas, colour="red"):
    canvas.drawImage(ImageReader(io.BytesIO(photo(colour))), 100, 290, 380, 230)


def report(draw=draw_bars, lines=9, path="harbour.pdf", **options):
    """Its second page has a figure under so many lines of prose."""
    canvas = Canvas(path, **options)
    canvas.drawString(60, 780, "The lighthouse was built in 1871.")
    canvas.showPage()
    write_prose(canvas, lines=lines)
    draw(canvas)
    canvas.drawString(100, 260, "Figure 1: Boats sold by year")
    canvas.drawString(60, 200, "The office closes at noon.")
    canvas.save()
    return Path(path)


def pictures_in(request):
    parts = [
        part for message in request["messages"] if isinstance(message["content"], list) for part in message["content"]
    ]
    addresses = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))) for address in addresses]


def colour_of(picture):
    return picture.convert("RGB").getpixel((picture.width // 2, picture.height // 2))
