"""Writes Microsoft's compound files: Outlook messages, and the wrappers of embedded objects."""

import struct
from types import SimpleNamespace

from doc2docx.cfb.writer import ObjectType, write_compound_storage


def compound_file(streams):
    """From the bytes of each stream, by its path."""

    def entry(kind):
        return SimpleNamespace(object_type=kind, clsid=bytes(16), state_bits=0, creation_time=0, modified_time=0)

    folders = {path[:at] for path in streams for at, sign in enumerate(path) if sign == "/"}
    entries = [(path, entry(ObjectType.STORAGE), None) for path in folders]
    entries += [(path, entry(ObjectType.STREAM), data) for path, data in streams.items()]
    return write_compound_storage(entry(ObjectType.ROOT_STORAGE), tuple(entries))


def outlook_properties(values, folder="", header=32):
    """The streams of a message, a recipient or an attachment, from its values by the number of their property."""
    streams, listing = {}, bytes(header)
    for number, value in values.items():
        if isinstance(value, int):
            listing += struct.pack("<HHIq", 0x0003, number, 6, value)
            continue
        kind, data = (0x001F, value.encode("utf-16-le")) if isinstance(value, str) else (0x0102, value)
        listing += struct.pack("<HHIq", kind, number, 6, len(data))
        streams[f"{folder}__substg1.0_{number:04X}{kind:04X}"] = data
    return streams | {f"{folder}__properties_version1.0": listing}
