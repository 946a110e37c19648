"""MatrixRL's control and its binding bounds, on real runs. Broken on purpose, each fails."""

from pathlib import Path

import pytest

from carryover.matrixrl import agent

CONTROLS = (Path(__file__).parents[3] / "params/controls.yaml").read_text(encoding="utf-8")
IDENTICAL = CONTROLS[CONTROLS.index("meta:") :]
BINDING = (Path(__file__).parents[3] / "params/binding-bounds.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize("outcome", ["passed", "failed"])
def test_each_bias_beats_no_bias_unless_its_sign_is_flipped(tables_of, monkeypatch, outcome):
    if outcome == "failed":
        estimate = agent.ridge_estimate
        monkeypatch.setattr(agent, "ridge_estimate", lambda seen, v, bias: estimate(seen, v, -bias))
    tables = tables_of(IDENTICAL)
    assert tables["controls"]["outcome"].tolist() == [outcome] * 5, tables["controls"].to_csv()
    claim = tables["claims"].set_index("claim").loc["learned-bias-helps"]
    assert (claim["reason"] == "control failed") == (outcome == "failed")


@pytest.mark.parametrize("verdict", ["reproduced", "not reproduced"])
def test_the_binding_bounds_hold_unless_the_agent_picks_its_worst_action(
    tables_of, monkeypatch, verdict
):
    if verdict == "not reproduced":
        greedy = agent.greedy
        monkeypatch.setattr(agent, "greedy", lambda q: greedy(-q))
    claims = tables_of(BINDING.replace("seeds: 5", "seeds: 1"))["claims"]
    assert claims.query("claim == 'guarantees-hold'")["verdict"].tolist() == [verdict] * 3
