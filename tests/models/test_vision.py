from pathlib import Path

import pytest
import yaml
from PIL import Image, ImageDraw

from tests.support.vision import vision_server

pytestmark = pytest.mark.downloads


def test_a_real_model_answers_from_the_picture_that_it_is_sent(cli):
    with vision_server() as address:
        Path("seeing.yaml").write_text(
            yaml.safe_dump({"model": {"name": "openai:seeing", "base_url": f"{address}/v1"}})
        )
        for colour, other in (("red", "green"), ("green", "red")):
            picture = Image.new("RGB", (400, 400), "white")
            ImageDraw.Draw(picture).ellipse((50, 50, 350, 350), colour)
            picture.save("photo.png")

            result = cli("ask", "-c", "seeing.yaml", "-d", "photo.png", "--json", "What colour is the circle?").json

            said = (result.get("draft") or result["answer"]).lower()
            assert colour in said and other not in said, result
            assert result["status"] == "unverified"
            assert "the judge did not see the pictures" in str(result["claims"])
