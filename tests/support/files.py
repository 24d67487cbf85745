"""Paths and makers of the files that tests read."""

import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

ROOT = Path(__file__).parents[2]
REPORTS = ROOT / "data" / "reports"
Q1, Q2, Q3 = (REPORTS / f"fernwick_2024_q{number}.pdf" for number in (1, 2, 3))
STOCKS = ROOT / "data" / "stocks.db"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the evaluation data is not beside the checkout"
)

FUNCTIONS = '''
import pathlib, time

def draft(to: str, subject: str, urgent: bool) -> str:
    """Draft a message.

    Args:
        to: The address.
        subject: The subject line.
        urgent: Whether it is urgent.
    """
    pathlib.Path("drafted").write_text(to)
    return f"Drafted for {to}"

def wait(name: str) -> str:
    """Waits until the file `go` exists."""
    pathlib.Path(f"started-{name}").touch()
    for _ in range(1200):
        if pathlib.Path("go").exists():
            return "finished"
        time.sleep(0.05)

def meet(me: str, other: str) -> str:
    """Returns only if the other call runs at the same time."""
    pathlib.Path(me).touch()
    for _ in range(100):
        if pathlib.Path(other).exists():
            return "met"
        time.sleep(0.05)
    return "alone"

def tally(note: str) -> str:
    """Counts its calls in a file."""
    with open("tally", "a") as file:
        file.write("x")
    return "tallied"

def explode(text: str) -> str:
    """Always fails."""
    raise RuntimeError("the boiler burst")

def echo(text: str) -> str:
    """Returns its input."""
    return text
'''


def functions(*names, **options):
    """Config entries for some of the functions above, or of the benchmark's scenarios."""
    Path("functions.py").write_text((ROOT / "benchmarks/formulas.py").read_text() + FUNCTIONS)
    return [{"type": "python", "function": f"functions.py:{name}", **options} for name in names]


def pdf(path, *pages, **options):
    """Each page is a text, or a list of (x, y, text) with a negative x to right-align and an optional font."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas = Canvas(str(path), **options)
    for page in pages:
        lines = [(72, 700 - 14 * n, line) for n, line in enumerate(page.split("\n"))] if isinstance(page, str) else page
        for x, y, text, *font in lines:
            canvas.setFont(*(font or ("Helvetica", 10)))
            (canvas.drawRightString if x < 0 else canvas.drawString)(abs(x), y, text)
        canvas.showPage()
    canvas.save()
    return path


def scan(path, text="The boiler holds 350 litres"):
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.new("RGB", (1200, 500), "white")
    ImageDraw.Draw(picture).text((60, 200), text, "black", ImageFont.load_default(56))
    picture.save(path)
    return Path(path)


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return Path(path)


def pets(path="pets.db"):
    return database(
        path,
        """
        CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
        CREATE TABLE pets (id INTEGER PRIMARY KEY, pet_name TEXT, kind TEXT, age INTEGER,
                           owner_id INTEGER REFERENCES owners(id));
        INSERT INTO owners VALUES (1, 'Ines', 'Porto'), (2, 'Tom', 'Leeds'), (3, 'Aiko', 'Kobe');
        INSERT INTO pets VALUES (1, 'Rex', 'dog', 7, 1), (2, 'Mia', 'cat', 3, 1), (3, 'Bo', 'dog', 5, 2);
        """,
    )


def all_text(path):
    """Of every part of the file, and of the files within it."""

    def parts(data):
        if not data.startswith(b"PK"):
            return [data.decode(errors="replace")]
        archive = zipfile.ZipFile(io.BytesIO(data))
        return [text for name in archive.namelist() for text in parts(archive.read(name))]

    return "\n".join(parts(Path(path).read_bytes()))
