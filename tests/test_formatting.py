import math
import random
import struct

import numpy as np
import pytest

from fogwalk.formatting import counted, figure, percent, signed, tick, told_apart


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (12345.6, "12,346"),
        (0.123456, "0.1235"),
        (-2.5, "−2.5"),
        (-0.0, "0"),
        (100, "100"),
        (999.96, "1,000"),
        (0.0001, "0.0001"),
        (-0.00001234, "−1.234e−5"),
        (999_999_999_999, "999,999,999,999"),
        (1.5e12, "1.5e12"),
        (10**400, "1e400"),
        (5e-324, "5e−324"),
        (1.7976931348623157e308, "1.798e308"),
        (math.inf, "∞"),
        (-math.inf, "−∞"),
        (math.nan, "NaN"),
        (np.float32(0.1), "0.1"),
        (np.int64(-1234567), "−1,234,567"),
        (True, "1"),
    ],
)
def test_a_figure(value, text):
    assert figure(value) == text


def test_any_number_reads_back_to_its_digits():
    rng = random.Random(0)
    values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(2000)]
    values += [rng.uniform(-1, 1) * 10 ** rng.uniform(-7, 14) for _ in range(2000)]
    for value in filter(math.isfinite, values):
        digits = rng.randint(1, 8)
        text = figure(value, digits)
        read = float(text.replace("−", "-").replace(",", ""))
        assert len(text) <= 16
        assert math.isinf(read) or abs(read - value) <= abs(value) * 5.01 * 10**-digits


def test_the_forms_built_on_it():
    assert [signed(2), signed(0), signed(-0.5)] == ["+2", "0", "−0.5"]
    assert [percent(0.12345), percent(1), percent(math.nan, nan="–")] == ["12.3%", "100%", "–"]
    assert [counted(1, "run"), counted(2000.0, "run")] == ["1 run", "2,000 runs"]
    assert [tick(0.1 + 0.2), tick(-2500), tick(1e6 + 1), tick(2e12)] == [
        "0.3",
        "−2.5k",
        "1.000001M",
        "2e12",
    ]
    assert told_apart(0.123451, 0.123462) == ("0.12345", "0.12346")
    assert told_apart(1 / 3, 1 / 3) == ("0.3333", "0.3333")
