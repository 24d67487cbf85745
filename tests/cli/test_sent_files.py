"""No file that `-o` writes names the sender's servers or folders, or has an error's own words."""

import json
import re
import time
from pathlib import Path

import pytest

from tests.support.files import all_text
from tests.support.servers import Failure, final, refusing

BUSY = Failure(429, {"error": {"message": "Rate limit reached in org-secret"}}, {"Retry-After": "5"})
TABLE = "| a | b |\n|---|---|\n| c | d |"


@pytest.fixture
def leaks(tmp_path, monkeypatch):
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))
    return lambda name: re.findall(rf"(?i)secret|127\.0\.0\.1|{tmp_path.name}|\.jsonl", all_text(name))


def test_no_form_of_an_extracted_table_does_and_stdout_keeps_it_all(cli, config, model, leaks):
    folder = Path("Top Secret deals").absolute()
    folder.mkdir()
    (folder / "barn.md").write_text("# Barn\n\nThe rent is $900 a month.")
    (folder / "shed.md").write_text("# Shed\n\nThe rent is unknown.")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    (folder / "gone.md").symlink_to(folder / "nowhere.md")
    replies = [BUSY, {"quote": "The rent is $900 a month.", "value": "$900"}]
    model.script(lambda request: replies.pop(0) if "$900" in str(request) else refusing(400, "Ask host-secret"))

    name = config({"type": "documents", "path": str(folder)})
    printed = cli("extract", "-c", name, "-f", "rent=What is the rent?", "-o", "first.json", "--json")
    assert all(word in printed.out for word in ("org-secret", "host-secret")) and printed.json["trace"]
    for form in ("json", "xlsx", "csv", "html"):
        assert cli("replay", "-o", f"t.{form}").code == 0
        assert leaks(f"t.{form}") == [] and "torn.pdf" in all_text(f"t.{form}")

    sent = json.loads(Path("first.json").read_text())
    assert sent == json.loads(Path("t.json").read_text()) and sent.keys() == printed.json.keys()
    assert sent["rows"][0] == printed.json["rows"][0] and any("torn.pdf" in text for text in sent["warnings"])


def test_no_form_of_an_answer_has_an_error_that_the_run_got_past(cli, config, model, leaks):
    model.script(BUSY, final(TABLE))
    assert "org-secret" in cli("ask", "-c", config(), "--json", "Hello").json["warnings"][0]
    for form in ("md", "docx", "html", "csv", "xlsx", "json"):
        assert cli("replay", "-o", f"m.{form}").code == 0
        assert leaks(f"m.{form}") == []


@pytest.mark.parametrize("form", ["md", "docx", "html", "csv", "xlsx", "json"])
def test_no_form_of_a_list_of_questions_does(cli, config, model, leaks, form):
    replies = [BUSY, final("Hello.")]
    model.script(lambda request: replies.pop(0) if "Alpha?" in str(request) else refusing(400, "Ask host-secret"))
    asked = cli("ask", "-c", config(), "--questions", "-", "-o", f"list.{form}", stdin="Alpha?\nBeta?")
    assert "org-secret" in asked.out and "host-secret" in asked.out
    assert leaks(f"list.{form}") == [] and "HTTP 400" in all_text(f"list.{form}")
