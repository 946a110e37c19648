import math

import pytest

from carryover.report.table import estimate, plus_minus, with_ends


@pytest.mark.parametrize(
    ("value", "half", "text"),
    [
        (4056.7, 231.2, "4060 ± 230"),
        (-12.345, 1.26, "−12.3 ± 1.3"),
        (0.5, 0.0996, "0.50 ± 0.10"),
        (-0.2, 56, "0 ± 56"),
        (1e-9, 2e-9, "1e−09 ± 2e−09"),
        (200_000, 0, "200000"),
        (1.23456, math.nan, "1.23"),
        (math.nan, math.nan, "–"),
    ],
)
def test_numbers_are_rounded_to_their_uncertainty(value, half, text):
    assert plus_minus(value, value - half, value + half) == text


def test_an_uneven_interval_shows_both_ends():
    assert with_ends({"value": 0.9, "low": 0.612, "high": 1.0}) == "0.90 [0.61, 1.00]"


def test_a_censored_mean_is_shown_as_a_lower_bound():
    assert estimate({"value": 3500.0, "seeds": 5, "censored": 2}) == "> 3500 (3/5)"
