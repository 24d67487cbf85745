from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.errors import ToolError
from agentcli.text.arithmetic import calculate


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("9 ^ 2", "81"),
        ("2^3^2", "512"),
        ("2²³", "8388608"),
        ("5 × 10⁻² + 3²", "9.05"),
        ("sum(1,00,000, 2,50,000)", "350000"),
        ("-2^2", "-4"),
        ("0.1 + 0.2", "0.3"),
        ("1,234,567 * 2", "2469134"),
        ("$1,200 − 950", "250"),
        ("15% of 80", "12"),
        ("200 * 7.5%", "15"),
        ("17 % 5", "2"),
        ("round(1534.678, 1)", "1534.7"),
        ("round(2.5)", "3"),
        ("round(8,343 / 1,953, 2)", "4.27"),
        ("max(100,200)", "200"),
        ("max(1,000, 2,000)", "2000"),
        ("1/3", "0.333333333333333"),
        ("sqrt(144) + log10(1000)", "15"),
        ("cos(pi)", "-1"),
        ("2^100", "1267650600228229401496703205376"),
        ("4.9 billion / 2", "2450000000"),
        ("3 x 4 =", "12"),
        ("0 * -1", "0"),
    ],
)
def test_it_calculates(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("height ^ 2", "'height' is not a number"),
        ("round 1534.678 to a whole number", "such as"),
        ('__import__("os").getcwd()', "Refused"),
        ("(1).real", "Refused"),
        ("True + 1", "not a number"),
        ("sum(1,000,2,500)", "commas"),
        ("mean(1,5, 2,5)", "commas"),
        ("9^9^9", "too large"),
        ("factorial(10^9)", "too large"),
        ("exp(10^50)", "too large"),
        ("1/0", "Division by zero"),
        ("sqrt(-1)", "undefined"),
        ("(" * 900 + "1" + ")" * 900, "not an arithmetic expression"),
        ("1+" * 2000 + "1", "limit"),
    ],
)
def test_it_refuses_with_the_reason(expression, message):
    with pytest.raises(ToolError, match=message):
        calculate(expression)


def test_call_prints_the_value_and_exits_1_on_a_refusal(cli, config):
    assert cli("call", "-c", config(), "calculator", "-2 * 4").out == "-8\n"
    assert cli("call", "-c", config(), "calculator", "9^9^9").code == 1


EXPRESSIONS = st.recursive(
    st.integers(0, 10**9).map(lambda n: (f"{n / 100:,.2f}", Fraction(n, 100))),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(
        lambda t: (
            f"({t[0][0]} {t[1]} {t[2][0]})",
            {"+": t[0][1] + t[2][1], "-": t[0][1] - t[2][1], "*": t[0][1] * t[2][1]}[t[1]],
        )
    ),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_sums_and_products_are_exact(pair):
    assert Fraction(calculate(pair[0])) == pair[1]


@given(
    st.lists(st.sampled_from([*"0123456789+-*/^%(),. e", "sqrt(", "round(", "log(", "tan(", "pi", "[", "]"])).map(
        "".join
    )
    | st.text()
)
def test_any_input_gives_a_number_or_a_refusal(text):
    try:
        assert Fraction(calculate(text)) is not None
    except ToolError as error:
        assert str(error)


@pytest.mark.parametrize(
    "given",
    ["6 * 7; -2 + 1,000;", "6 * 7\n\n-2 + 1,000", {"expression": ["6 * 7", "-2 + 1,000"]}, '["6 * 7", "-2 + 1,000"]'],
)
def test_each_of_several_expressions_is_its_own_evidence(tool, given):
    result = tool("calculator")(given)
    assert result.text == "[1] 6 * 7 = 42\n\n[2] -2 + 1,000 = 998"
    assert [(item.kind, item.inputs) for item in result.evidence] == [
        ("calculation", "6 * 7"),
        ("calculation", "-2 + 1000"),
    ]


@pytest.mark.parametrize("given", ["6 * 7;", {"expression": ["6 * 7"]}, "(6 *\n 7\n)", "50\n- 10\n+ 2"])
def test_one_expression_gives_its_bare_value_however_it_is_laid_out(tool, given):
    assert tool("calculator")(given).text == "42"


def test_a_bad_expression_is_named_and_the_rest_are_kept(tool):
    calculator = tool("calculator")
    result = calculator("1 + 1; 5 / 0; (2; 2 * 3")
    assert [item.text for item in result.evidence] == ["1 + 1 = 2", "2 * 3 = 6"] and not result.statement
    assert "No value for `5 / 0`: Division by zero" in result.text and "No value for `(2`" in result.text
    assert calculator("5 / 0; x").status == calculator(";").status == "error"
