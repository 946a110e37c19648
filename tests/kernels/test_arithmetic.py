"""The kernels against NumPy in float64."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import carryover
from carryover.kernels import functions, layers, running

SIZES = st.sampled_from([1, 2, 5, 7, 8, 16, 17, 33, 64, 70, 129])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 2), st.booleans(), SIZES, SIZES, SIZES)
def test_a_linear_layer_of_any_shape_is_numpys(copies, shares_inputs, rows, width, size):
    rng = np.random.default_rng(0)
    shapes = [(1 if shares_inputs else copies, rows, width), (copies, width, size)]
    shapes += [(copies, 1, size), (copies, rows, size)]
    x, weight, bias, at_y = (rng.standard_normal(shape, np.float32) for shape in shapes)
    # Each gradient lies between two guards, which a tile past its edge would overwrite.
    room = np.full(weight.size + bias.size + 3, np.float32(np.pi))
    at_weight = room[1 : weight.size + 1].reshape(weight.shape)
    at_bias = room[weight.size + 2 : -1].reshape(bias.shape)
    layers.linear_gradients(x, at_y, at_weight, at_bias)
    found = layers.linear(x, weight, bias), layers.linear_backward(weight, at_y), at_weight, at_bias
    x, at_y = x.astype(float), at_y.astype(float)
    expected = x @ weight + bias, at_y @ weight.mT, x.mT @ at_y, at_y.sum(axis=1, keepdims=True)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert (room[[0, weight.size + 1, -1]] == np.float32(np.pi)).all()
    assert running.squared_norm(at_weight.ravel()) == pytest.approx((expected[2] ** 2).sum(), 1e-5)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("exp", np.linspace(-80, 80, 100_001)),
        ("log", np.geomspace(1e-30, 1e30, 100_001)),
        ("tanh", np.r_[np.linspace(-12, 12, 100_001), np.geomspace(1e-30, 1e30, 999)]),
    ],
)
def test_a_function_errs_by_three_units_in_the_last_place_at_most(name, values):
    function, values = getattr(functions, name), values.astype(np.float32)
    found = numba.njit(lambda xs: [function(x) for x in xs])(values)
    exact = getattr(np, name)(values.astype(float))
    assert (abs(found - exact) / np.spacing(abs(exact).astype(np.float32))).max() <= 3


@pytest.fixture
def policy():
    rng = np.random.default_rng(0)
    weights = [(rng.normal(size=(m, n)) / 3, rng.normal(size=m)) for n, m in ((9, 70), (70, 3))]
    return carryover.Policy(weights, -np.full(3, 9), np.full(3, 9), mean=np.ones(9), std=np.ones(9))


def test_an_action_does_not_depend_on_the_batch_that_it_is_in(policy):
    seen = np.random.default_rng(1).normal(size=(3, 11, 9))
    assert policy(seen).tolist() == [[policy(row).tolist() for row in rows] for rows in seen]
    assert policy(seen[:0]).shape == (0, 11, 3)


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_nan_reaches_the_action(policy, activation):
    policy = carryover.Policy(policy.layers, policy.low, policy.high, activation)
    assert np.isnan(policy(np.r_[np.zeros(8), np.nan])).all()


def test_arrays_that_do_not_fit_are_refused_before_any_is_read(policy):
    (first, bias), last = policy.layers
    for seen, weights in [
        (np.zeros(8), policy.layers),
        (np.zeros(9), [(first, bias[:-1]), last]),
        (np.zeros(9), [(first[:-1], bias[:-1]), last]),
    ]:
        with pytest.raises(ValueError, match="differ in size"):
            carryover.Policy(weights, policy.low, policy.high)(seen)
    with pytest.raises(ValueError, match="broadcast"):
        policy(np.zeros((9, 18)))
