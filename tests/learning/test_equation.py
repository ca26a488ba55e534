"""An equation's numbers follow from its symbols."""

import json

import numpy as np
import pytest

from fogwalk.learning import Equation, Term


def test_each_symbol_is_replaced_only_where_it_stands_alone():
    terms = Term("e", "", 2), Term("V", "", 3), Term("V(s′)", "", 4), Term("s", "", 5)
    equation = Equation("V(s) ← exp(e) + V × V(s′) − s + s′ + V(x)", *terms, result=7, at="A")
    assert str(equation) == "V(A) = exp(2) + 3 × 4 − 5 + s′ + V(x) = 7"


def test_a_negative_value_is_bracketed_only_where_it_could_mislead():
    equation = Equation("y = x + (x − x) × x^2", Term("x", "", -1))
    assert str(equation) == "y = −1 + (−1 − (−1)) × (−1)^2"


def test_a_term_may_be_written_out_or_stay_a_symbol():
    terms = Term("Σ p × r", "expected reward", "0.5 × 2 + 0.5 × 4"), Term("z", "trace")
    equation = Equation("V += Σ p × r + z", *terms, name="value")
    assert str(equation) == "V += 0.5 × 2 + 0.5 × 4 + z"
    assert [term.name for term in equation.key()] == ["value", "expected reward", "trace"]


def test_numpys_numbers_reach_json():
    term = Term("x", "old", np.float32(0.5), ("q", np.int64(3), np.uint8(1)))
    written = json.dumps(Equation("y = x", term, result=np.float32(0.5)).as_json())
    assert json.loads(written)["terms"] == [
        {"symbol": "x", "name": "old", "value": 0.5, "entry": ["q", 3, 1]}
    ]


@pytest.mark.parametrize(
    ("symbols", "terms", "message"),
    [
        ("x + 1", [], "between its two sides"),
        ("y = 2x", [Term("x", "", 1)], "'x' does not stand by itself"),
        ("y = x", [Term("x", "", 1), Term("x", "", 2)], "a symbol of its own"),
        ("y = x", [("x", "", 1)], "takes a Term"),
    ],
)
def test_mistakes(symbols, terms, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Equation(symbols, *terms)
