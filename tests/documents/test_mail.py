"""Messages, mailboxes and pages that were saved as one file."""

from email.message import EmailMessage
from pathlib import Path

import pytest

from agentcli.documents.formats import DocumentFile, read_document
from tests.support import writers
from tests.support.compound import compound_file, outlook_properties
from tests.support.writers import saved

SUBJECT, BODY, HTML, RTF, SENDER, SENDER_ADDRESS = 0x0037, 0x1000, 0x1013, 0x1009, 0x0C1A, 0x0C1F
NAME, ADDRESS, RECIPIENT_TYPE, FILE_NAME, FILE, CODE_PAGE = 0x3001, 0x39FE, 0x0C15, 0x3707, 0x3701, 0x3FDE


def read(path):
    return read_document(DocumentFile(Path(path)))


def texts(path):
    return [block.full_text.strip() for block in read(path).blocks]


def test_what_a_reply_quotes_is_marked_at_its_depth():
    indented = '<blockquote style="border:none">Mine, indented.</blockquote>'
    markup = f"<blockquote><b>Ice is dear</b><blockquote>How much?</blockquote></blockquote>Not here.{indented}"

    assert texts(writers.mail(markup)) == ["> Ice is dear", "> > How much?", "Not here.", "Mine, indented."]


def test_quoted_lines_of_plain_text_join_no_paragraph_of_the_reply():
    quoted = "> The tide will be too low for the barge on that day\n> and the next.\n>> When?\n"
    path = saved("a.eml", f"Subject: Tide\n\n{quoted}so we come on Monday.")

    assert texts(path)[1:] == [
        "> The tide will be too low for the barge on that day and the next.",
        "> > When?",
        "so we come on Monday.",
    ]


@pytest.mark.parametrize(("label", "encoding"), [("iso-8859-1", "cp1252"), ("us-ascii", "utf-8"), ("odd", "utf-8")])
def test_a_message_that_is_wrong_about_its_charset_is_read(label, encoding):
    text = f"Content-Type: text/plain; charset={label}\n\nThe café’s bill is €40."
    assert texts(saved("a.eml", text.encode(encoding))) == ["The café’s bill is €40."]


@pytest.mark.parametrize(("name", "ending"), [("a.mbox", "\n"), ("Inbox", "\r\n")])
def test_each_message_of_a_mailbox_is_a_section(name, ending):
    first = "Subject: Oars\nContent-Transfer-Encoding: quoted-printable\n\n=C2=A39.\nFrom noon.\n>From Leith.\n"
    second = "To: al@example.org\n\nNo title.\n"
    mailbox = "\n".join(f"From jo@example.org Mon Jun  7 10:00:00 2021\n{message}" for message in (first, second))

    assert texts(saved(name, mailbox.replace("\n", ending))) == [
        "Oars", "£9.", "From noon.", "From Leith.", "(no subject)", "To: al@example.org", "No title.",
    ]  # fmt: skip


def test_a_note_that_opens_with_from_is_no_mailbox():
    lines = ["From Anna's notes", "Budget: 5000", "Deadline: May"]
    assert texts(saved("a.txt", "\n".join(lines) + "\n")) == lines


def test_a_line_of_a_message_that_opens_with_from_does_not_end_it():
    mailbox = "From - Mon Jun  7 10:00:00 2021\nSubject: Fees\n\nFrom June on\nBerth: 40\n"
    assert texts(saved("a.mbox", mailbox)) == ["Fees", "From June on", "Berth: 40"]


def test_an_invitation_keeps_its_time_and_place():
    message = EmailMessage()
    message.set_content("Please come.")
    message.add_alternative("BEGIN:VEVENT\nDTSTART:20240503T100000Z\nLOCATION:Pier 4\nEND:VEVENT", subtype="calendar")
    assert {"Please come.", "DTSTART:20240503T100000Z", "LOCATION:Pier 4"} <= set(texts(saved("a.eml", bytes(message))))


@pytest.mark.parametrize("ending", [" \n", " \r\n", "\r"])
@pytest.mark.parametrize(("transfer", "body"), [("base64", "SWNlIGlzIDQu"), ("quoted-printable", "Ice i=\ns 4.")])
def test_a_message_is_decoded_however_its_lines_end(ending, transfer, body):
    head = f"Content-Transfer-Encoding: {transfer}{ending}{ending.strip(' ')}"
    assert texts(saved("a.eml", head + body.replace("\n", ending))) == ["Ice is 4."]


def test_a_saved_page_is_read_under_its_style_sheets_with_no_headers_or_attachments():
    page = EmailMessage()
    page["From"] = "<Saved by a browser>"
    page.set_content('<p>Ice is <i class="old">£9 </i>£4.', "html", headers=["Content-Location: https://example.org"])
    page.add_related(".old { display: none }", "css")
    page.add_related(b"\0font", "font", "woff2")
    path = saved("a.mhtml", page.as_bytes())

    assert texts(path) == ["Ice is £4."] and not read(path).unread


def test_an_outlook_message_is_read_with_its_files_and_the_messages_that_it_holds():
    page = "<p>Opłata is <s>9</s> 4.<blockquote>How much?</blockquote>".encode("cp1250")
    values = {SUBJECT: "Łódź", SENDER: "Jo", SENDER_ADDRESS: "jo@example.org", BODY: "Plain.", HTML: page}
    streams = outlook_properties(values | {CODE_PAGE: 1250})
    recipient = {NAME: "Sørli, Al", ADDRESS: "al@example.org", RECIPIENT_TYPE: 1}
    streams |= outlook_properties(recipient, "__recip_version1.0_#00000000/", 8)
    streams |= outlook_properties({FILE_NAME: "a.txt", FILE: b"Ice is $3."}, "__attach_version1.0_#00000000/", 8)
    streams |= outlook_properties({}, "__attach_version1.0_#00000001/", 8)
    inner = "__attach_version1.0_#00000001/__substg1.0_3701000D/"
    streams |= outlook_properties({SUBJECT: "Earlier", BODY: "Bait is $2."}, inner, 24)

    assert texts(saved("a.msg", compound_file(streams))) == [
        "Łódź", "From: Jo <jo@example.org>", 'To: "Sørli, Al" <al@example.org>', "Opłata is 4.", "> How much?",
        "Attachment: a.txt", "Ice is $3.", "Earlier", "Bait is $2.",
    ]  # fmt: skip


def test_an_outlook_message_whose_text_cannot_be_read_says_so():
    path = saved("a.msg", compound_file(outlook_properties({SUBJECT: "Oars", RTF: b"packed"})))
    assert "its text" in read(path).unread[0]
