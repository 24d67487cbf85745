"""Bytes to text, however the file was saved."""

import codecs
import re
from contextlib import suppress

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SAMPLE = 100_000
# The accented letters of each language, by code page. Western comes first, and so wins a tie.
_ALPHABETS = {
    "cp1252": ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúüªº", "àáâãçéêíóôõúªº", "àèéìòù", "åäæéöø", "áæðéíóöúýþ"),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ"),
    "iso8859-2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "čćđšž"),
    "cp1254": ("çğıİöşüâ",),
}


def decode(data: bytes, declared: str | None = None) -> str:
    """The text, with Unix line ends and ordinary spaces. Raises ValueError for bytes that are not text.

    `declared` is the encoding that the file claims. A byte order mark, or bytes that are plainly UTF-8, overrule it.
    """
    encoding = _wide_encoding(data)
    if encoding:
        text = data.decode(encoding, errors="replace")
    elif (found := _as_utf8(data)) is not None and not (data.isascii() and b"\x1b$" in data):
        text = found
    else:
        text = data.decode(_known(declared) or _guess(data), errors="replace")
    if "\0" in text:
        raise ValueError("it holds NUL bytes, so it is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").removesuffix("\x1a")


def _wide_encoding(data: bytes) -> str | None:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:4000]
    if head.count(0) > len(head) / 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return None


def _as_utf8(data: bytes) -> str | None:
    """Other encodings seldom make valid UTF-8 by chance. A few bytes that do not fit were pasted in from Windows."""
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8")
    text = data.decode("utf-8", errors="surrogateescape")
    strays = len(_STRAY_BYTE.findall(text))
    if len(text) - len(text.encode("ascii", errors="ignore")) < 2 * strays:
        return None
    return _STRAY_BYTE.sub(lambda found: bytes([ord(found.group()) - 0xDC00]).decode("cp1252", errors="replace"), text)


def _known(declared: str | None) -> str | None:
    """As browsers read a label. A claim of Unicode has been disproved by now."""
    try:
        name = codecs.lookup(declared or "").name
        b"a".decode(name, errors="replace")  # some codecs are not for text
    except LookupError:
        return None
    wider = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
    return None if name.startswith(("utf", "ascii")) else wider.get(name, name)


def _guess(data: bytes) -> str:
    first = re.search(rb"[\x80-\xff]", data)
    sample = data[data.rfind(b"\n", 0, first.start()) + 1 if first else 0 :][:_SAMPLE]
    # Latin text has lone accents among ASCII letters, too few for a detector to go by.
    clustered = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if clustered < max(9, len(re.findall(rb"[\x80-\xff]", sample)) / 4):
        return min(_ALPHABETS, key=lambda encoding: _misfits(sample, encoding))
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    return guess.encoding if guess else "cp1252"


def _misfits(sample: bytes, encoding: str) -> float:
    """How many characters inside words are no letters of any one language. Western text may mix its languages."""
    inside = b"".join(
        re.findall(rb"(?<=[A-Za-z]{2})[\x80-\xff]+|[\x80-\xff]+(?=[A-Za-z])|(?<=\b[z])[\x80-\xff]", sample)
    )
    letters = [letter for letter in inside.decode(encoding, errors="replace") if letter not in "‘’“”„–—…\u00a0«»®™°"]
    alphabets = _ALPHABETS[encoding]
    foreign = min(sum(letter not in own and letter.lower() not in own for letter in letters) for own in alphabets)
    symbols = sum(not letter.isalpha() and letter not in "£€¿¡" for letter in letters)
    return symbols + foreign / 2 if encoding == "cp1252" else symbols + foreign + 0.4
