"""`section` gives the section that was asked for, or says which one it gives."""

from pathlib import Path

import pytest

RULES = """# Harbour rules

## 1 Berths

### 1.1 Fees

A berth costs 40 a night.

### 1.2 Winter storage

Boats are lifted out in November.

## 2 Fuel

### 2.1 Fees

Diesel costs 2 a litre.

The pump closes at six.

### 2.2 Spills
### 2.3 Hours

Opening times

The office opens at eight.
"""


@pytest.fixture
def rules(tool):
    Path("rules.md").write_text(RULES)
    document = tool({"type": "document", "path": "rules.md"})
    return lambda name, **more: document({"section": name, **more})


@pytest.mark.parametrize("name", ["Winter storage", "1.2", "Section 1.2", "1.2 winter storage"])
def test_a_section_is_found_by_its_words_or_its_number(rules, name):
    result = rules(name)
    assert "November" in result.text and "Diesel" not in result.text and not result.notes


def test_the_nearest_heading_is_not_passed_off_as_the_one_asked_for(rules):
    assert rules("Storage").notes == ("No heading is 'Storage'. This is the nearest: '1.2 Winter storage'.",)
    assert "0 times in 1.2 Winter storage in rules.md" in rules("Storage", find="diesel").text


def test_other_sections_of_the_same_name_are_named(rules):
    result = rules("Fees")
    assert "Diesel" in result.text and "Others: '1.1 Fees'" in result.text
    assert "40 a night" in rules("1.1 Fees").text


def test_an_empty_section_does_not_take_the_next_ones_text(rules):
    assert "eight" not in rules("Spills").text


def test_a_number_that_no_heading_has_finds_nothing(rules):
    assert rules("Section 3").status == "empty"


def test_a_heading_in_plain_type_is_found(rules):
    result = rules("Opening times")
    assert "eight" in result.text and "Diesel" not in result.text
