"""A file inside another is read as a part of it, or is named."""

from email.message import EmailMessage
from pathlib import Path

from agentcli.documents.formats import DocumentFile, read_document
from tests.support.writers import saved


def read(path):
    return read_document(DocumentFile(Path(path)))


def text_of(path):
    return "\n".join(block.full_text for block in read(path).blocks)


def mail_with(*files):
    message = EmailMessage()
    message.set_content("See the enclosure.")
    for name, data in files:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def test_what_an_attachment_leaves_unread_is_named_for_the_whole_file():
    inner = mail_with(("plan.dwg", b"AC\0\0"), ("fees.txt", b"The fee is $44."))
    path = saved("a.eml", mail_with(("old.eml", inner)))

    assert "$44" in text_of(path)
    assert read(path).unread == ("its attachment plan.dwg, in its attachment old.eml",)


def test_files_inside_files_end_at_a_depth_and_say_so():
    data = mail_with(("core.txt", b"The core."))
    for _ in range(6):
        data = mail_with(("inner.eml", data))
    path = saved("a.eml", data)

    assert "inside more than 4 other files" in text_of(path) and "The core." not in text_of(path)
    assert len(read(path).unread) == 1


def test_an_attachments_name_is_never_a_path(tmp_path):
    path = saved("a.eml", mail_with((f"{tmp_path}/out.txt", b"First."), ("..", b"Second.")))

    assert "First." in text_of(path) and "Second." in text_of(path)
    assert not (tmp_path / "out.txt").exists()
