"""Turns an Outlook .msg file into the standard message that it stands for."""

from dataclasses import replace
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from pathlib import Path

from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants
from oxmsg.storage import Storage

from agentcli.text.sentences import squeeze

_RECIPIENT_TYPES = {"To": 1, "Cc": 2}
_PROPERTIES = "__properties_version1.0"
_INNER_MESSAGE = "__substg1.0_3701000D"


def as_mail(path: Path, unread: list[str]) -> EmailMessage:
    with OleFileIO(str(path)) as compound:
        return _mail(Storage.from_ole(compound), unread)


def _mail(storage: Storage, unread: list[str]) -> EmailMessage:
    message, mail = Message(storage), EmailMessage()
    for name, value in _headers(message).items():
        if value:
            mail[name] = squeeze(value)

    if page := message.properties.binary_prop_value(constants.PID_HTML):
        mail.set_content(page.rstrip(b"\0"), "text", "html", params={"charset": message.properties.body_encoding})
    elif message.html_body:
        mail.set_content(message.html_body.rstrip("\0"), subtype="html")
    else:
        mail.set_content((message.body or "").rstrip("\0"))
        if not message.body and message.properties.binary_prop_value(constants.PID_RTF_COMPRESSED):
            unread.append("its text, which only Outlook can show: save the message as .eml")

    for attached in storage.iter_attachment_storages():
        _add_attachment(mail, attached, unread)
    return mail


def _headers(message: Message) -> dict[str, str | None]:
    headers = {"Subject": message.subject, "From": message.sender}
    for name, kind in _RECIPIENT_TYPES.items():
        headers[name] = ", ".join(
            formataddr((squeeze(one.name), one.email_address)) if "@" in one.email_address else one.name
            for one in message.recipients
            if one.properties.int_prop_value(constants.PID_RECIPIENT_TYPE) == kind
        )
    date = message.sent_date or message.properties.date_prop_value(constants.PID_MESSAGE_DELIVERY_TIME)
    headers["Date"] = format_datetime(date) if date else None
    return {name: value and value.replace("\0", "") for name, value in headers.items()}


def _add_attachment(mail: EmailMessage, storage: Storage, unread: list[str]) -> None:
    for inner in storage.storages:
        if inner.name == _INNER_MESSAGE and any(stream.name == _PROPERTIES for stream in inner.streams):
            mail.add_attachment(_mail(_as_outermost(inner), unread))
            return

    attachment = Attachment(storage)
    name = attachment.file_name or attachment.properties.str_prop_value(constants.PID_ATTACH_FILENAME) or "unnamed"
    identifier = attachment.properties.str_prop_value(constants.PID_ATTACH_CONTENT_ID)
    is_in_text = bool(identifier) and (attachment.mime_type or "").startswith("image/")
    mail.add_attachment(
        attachment.file_bytes or b"",
        *(("image", "unknown") if is_in_text else ("application", "octet-stream")),
        filename=squeeze(name.replace("\0", "")),
        disposition="inline" if is_in_text else "attachment",
        cid=f"<{squeeze(identifier or '').strip(chr(0))}>" if is_in_text else None,
    )


def _as_outermost(storage: Storage) -> Storage:
    """The properties of a message inside another have a header that is 8 bytes shorter than the library expects."""
    streams = (
        replace(stream, bytes_=bytes(8) + stream.bytes_) if stream.name == _PROPERTIES else stream
        for stream in storage.streams
    )
    return replace(storage, streams=tuple(streams))
