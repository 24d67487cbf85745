import pytest

from agentcli.text.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Acme Inc. reported $1.2 million.", "See Sec. 4.2 and No. 5."],
        ["10. Export rules apply.", "Der Umsatz war 3 Mio. Euro."],
        ["收入增长。", "成本下降。"],
        ["आय बढ़ी।", "लागत घटी।"],
        ["هل ارتفعت؟", "نعم."],
    ],
)
def test_a_text_is_cut_where_its_sentences_end(expected):
    assert sentences(" ".join(expected)) == expected
