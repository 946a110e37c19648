"""Each shift against a model written by hand with that change, both stepped by plain MuJoCo."""

import mujoco
import numpy as np
import pytest

import carryover

HIP = 'range="-1 1" armature=".1"'
ELLIPTIC = {"option": 'cone="elliptic"'}
LEG_ALONE = '<contact><exclude body1="world" body2="trunk"/></contact>'
TILTED = '<inertial pos=".01 0 -.2" mass="2" fullinertia=".03 .031 .004 .0002 .003 .001"/>'
MESH = '<asset><mesh name="m" vertex="0 0 0 .05 0 0 0 .05 0 0 0 -.4"/></asset>'


def capsule(start, end, more='size=".04"'):
    return f'<geom type="capsule" fromto="0 0 {start} 0 0 {end}" {more}/>'


def leg(more):
    return {"leg": capsule(0, -0.4, f'name="leg" size=".04" {more}')}


def actuator(kind, settings, ctrlrange="-1 1"):
    return {"actuator": f'<{kind} joint="hip" ctrlrange="{ctrlrange}" {settings}/>'}


def pair(friction):
    return {"extra": f'<contact><pair geom1="floor" geom2="leg" friction="{friction}"/></contact>'}


def floors(first, second):
    """The leg starts on the seam of a plane and a box on a fixed body."""
    return {
        "floor": f'<geom name="floor" type="plane" size="9 9 1" priority="1" friction="{first}"/>'
        f'<body pos="1 0 -.099"><geom type="box" size="1 1 .1" priority="1" friction="{second}"/>'
        "</body>"
    }


def inertial(length, mass, across, along):
    tensor = f"{across} {across} {along}"
    own = f'<inertial pos="0 0 {-length / 2}" mass="{mass}" diaginertia="{tensor}"/>'
    return {"leg": own + capsule(0, -length)}


def sprung(length):
    """A spring from the world to the leg's tip."""
    return {
        "floor": '<geom type="plane" size="9 9 1"/><site name="hook" pos="1 0 1"/>',
        "leg": capsule(0, -length) + f'<site name="tip" pos="0 0 {-length}"/>',
        "extra": '<tendon><spatial stiffness="200" springlength="1"><site site="hook"/>'
        '<site site="tip"/></spatial></tendon>',
    }


def bent(knee, tip):
    rods = (f"0 0 0 .03 0 {knee}", f".03 0 {knee} 0 0 {tip}")
    geoms = "".join(f'<geom type="capsule" fromto="{ends}" size=".02"/>' for ends in rods)
    return {"leg": f'{geoms}<geom pos="0 0 {tip}" size=".04"/>'}


def shaped(shape, size, half):
    return {"leg": f'<geom type="{shape}" pos="0 0 {-half}" size="{size} {half}"/>'}


def with_foot(length):
    """The foot has no joint, and its origin is away from its geom."""
    foot = f'<body pos="0 0 {-length - 0.3}"><geom pos="0 0 .3" size=".045"/></body>'
    return {"leg": capsule(0, -length) + foot}


LONGER, TALLER = {"length": {"leg": "x1.5"}}, {"height": 0.65}
WEAKER = {"gear": "x0.25"}
CASES = {
    "armature": ({"armature": {"hip": "x3"}}, {}, {"hip": 'range="-1 1" armature=".3"'}),
    "stiffness": ({"stiffness": {"hip": 20}}, {}, {"hip": f'{HIP} stiffness="20"'}),
    "nonlinear stiffness": (
        {"stiffness": {"hip": "x2"}},
        {"hip": f'{HIP} stiffness="5 0 30"'},
        {"hip": f'{HIP} stiffness="10 0 60"'},
    ),
    "friction loss": ({"friction_loss": {"hip": 2}}, {}, {"hip": f'{HIP} frictionloss="2"'}),
    "range, scaled": ({"joint_range": "x0.2"}, {}, {"hip": 'range="-.2 .2" armature=".1"'}),
    "range, new": ({"joint_range": {"hip": [-0.1, 0.2]}}, {"hip": ""}, {"hip": 'range="-.1 .2"'}),
    "gravity on a slope": (
        {"gravity": "x2"},
        {"option": 'gravity="1 0 -9"'},
        {"option": 'gravity="2 0 -18"'},
    ),
    "pair": ({"contact_friction": {"leg": 0.1}}, ELLIPTIC | pair(".8 .8"), pair(".1 .1")),
    "skate": ({"contact_friction": {"leg": "x0.5"}}, ELLIPTIC | pair(".8 .2"), pair(".4 .1")),
    "geom with priority": (
        {"contact_friction": {"leg": 0.1}},
        ELLIPTIC | leg('priority="1" friction=".6"'),
        leg('priority="1" friction=".1"'),
    ),
    "two floors": ({"contact_friction": "x0.25"}, ELLIPTIC | floors(0.8, 0.4), floors(0.2, 0.1)),
    "mixed by the minimum": (
        {"contact_friction": {"leg": "x0.5"}},
        {"option": 'cone="elliptic" fricmix="min"'} | leg('friction=".4"'),
        leg('friction=".2"'),
    ),
    "motor": (WEAKER, {}, actuator("motor", 'gear="7.5"')),
    "position servo": (
        WEAKER,
        actuator("position", 'kp="60" kv="2" forcerange="-20 20"'),
        actuator("position", 'kp="15" kv=".5" forcerange="-5 5"'),
    ),
    "servo, by value": (
        {"gear": 0.5},
        {"option": 'integrator="implicitfast"'} | actuator("position", 'kp="60" kv="2"'),
        actuator("position", 'kp="30" kv="1"'),
    ),
    "servo with the joint's force limit": (
        WEAKER,
        actuator("position", 'kp="60"') | {"hip": f'{HIP} actuatorfrcrange="-8 8"'},
        actuator("position", 'kp="15"') | {"hip": f'{HIP} actuatorfrcrange="-2 2"'},
    ),
    "servo, off": ({"gear": 0}, actuator("position", 'kp="60"'), actuator("motor", 'gear="0"')),
    "velocity servo": (WEAKER, actuator("velocity", 'kv="8"'), actuator("velocity", 'kv="2"')),
    "delayed motor": (
        WEAKER,
        actuator("motor", 'gear="32" delay=".1" nsample="22"'),
        actuator("motor", 'gear="8" delay=".1" nsample="22"'),
    ),
    "muscle": (
        WEAKER,
        actuator("muscle", 'lengthrange="-1 1" scale="200"', "0 1"),
        actuator("muscle", 'lengthrange="-1 1" scale="50"', "0 1"),
    ),
    "capsule": (LONGER, {}, {"leg": capsule(0, -0.6)} | TALLER),
    "box": (LONGER, shaped("box", ".04 .03", 0.2), shaped("box", ".04 .03", 0.3) | TALLER),
    "cylinder": (LONGER, shaped("cylinder", 0.04, 0.2), shaped("cylinder", 0.04, 0.3) | TALLER),
    "two capsules": (
        {"length": {"leg": 0.6}},
        {"leg": capsule(0, -0.1) + capsule(-0.1, -0.4)},
        {"leg": capsule(0, -0.15) + capsule(-0.15, -0.6)} | TALLER,
    ),
    "bent, with a ball": (LONGER, bent(-0.3, -0.4), bent(-0.45, -0.6) | TALLER),
    "in a frame": (
        LONGER,
        {"leg": f'<frame pos="0 0 -.4" euler="{np.pi} 0 0">{capsule(0, -0.4)}</frame>'},
        {"leg": capsule(0, -0.6)} | TALLER,
    ),
    "stated mass": (
        LONGER,
        {"leg": '<geom type="box" pos="0 0 -.2" size=".04 .04 .2" mass="2"/>'},
        {"leg": '<geom type="box" pos="0 0 -.3" size=".04 .04 .3" mass="3"/>'} | TALLER,
    ),
    # Solid cylinders: across = m(3r² + l²)/12 and along = mr²/2, with r = 0.04.
    "inertial": (
        LONGER,
        inertial(0.4, 3, 0.0412, 0.0024),
        inertial(0.6, 4.5, 0.1368, 0.0036) | TALLER,
    ),
    "site and tendon": (LONGER, sprung(0.4), sprung(0.6) | TALLER),
    "fixed foot": (LONGER, with_foot(0.4), with_foot(0.6) | TALLER),
    "radius": (
        {"radius": {"leg": "x2"}},
        {},
        {"leg": capsule(0, -0.4, 'size=".08"'), "height": 0.49},
    ),
    "shortened below its width, then thickened": (
        {"length": {"leg": "x0.1"}, "radius": {"leg": "x2"}},
        shaped("box", ".04 .03", 0.2) | {"floor": ""},
        shaped("box", ".08 .06", 0.02),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_shift_moves_as_the_model_written_by_hand(lab, name):
    shift, before, after = CASES[name]
    wanted = lab.motion(lab.by_hand(**before | after))
    assert abs(wanted - lab.motion(lab.by_hand(**before))).max() > 1e-3
    np.testing.assert_allclose(lab.motion(lab.shifted(shift, **before)), wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("shift", "pieces", "reason"),
    [
        ({"contact_friction": 0.3}, leg('condim="1" priority="1"'), "`condim` 1"),
        ({"geom_friction": {"leg": 0.3}}, leg('condim="1" priority="1"'), "`condim` 1"),
        ({"geom_friction": {"leg": 3}}, pair(".8 .8"), "explicit contact pair"),
        ({"contact_friction": 0.3}, {"floor": ""}, "no floor"),
        ({"contact_friction": 40}, {}, "cannot keep the floor"),
        ({"joint_range": {"pitch": "x0.5"}}, {}, "needs a joint that has limits"),
        ({"stiffness": "x2"}, {}, "stays as it was"),
        ({"length": "x1"}, {"leg": TILTED + capsule(0, -0.4)}, "stays as it was"),
        ({"gravity": -1}, {"extra": '<option><flag gravity="disable"/></option>'}, "no effect"),
        ({"gear": "x-1"}, actuator("position", 'kp="60"'), "keep its sign"),
        (LONGER, {"leg": '<geom size=".1"/>'}, "capsule, cylinder, box"),
        (LONGER, {"leg": capsule(0, -0.4) + '<geom type="mesh" mesh="m"/>', "extra": MESH}, "mesh"),
        (LONGER, {"extra": '<equality><connect body1="leg" anchor="0 0 -.4"/></equality>'}, "loop"),
        (
            None,
            {"actuator": '<motor name="bare" joint="hip"/>'},
            "`ctrlrange` on the actuator bare",
        ),
        (None, {"actuator": ""}, "no actuator"),
    ],
)
def test_what_has_no_effect_or_no_right_answer_is_refused(lab, shift, pieces, reason):
    with pytest.raises(carryover.InputError, match=reason):
        lab.shifted(shift, **pieces | {"extra": pieces.get("extra", "") + LEG_ALONE})


@pytest.mark.parametrize("robot", ["Swimmer-v5", "Reacher-v5"])
def test_gravity_is_refused_where_it_does_nothing(robot):
    with pytest.raises(carryover.InputError, match=r"`gravity`.*has no effect"):
        carryover.make_env(robot, {"gravity": "x2"})


def test_a_limit_counts_though_random_actions_never_reach_it(lab):
    stiff = actuator("position", 'kp="3000" kv="20"', "-.1 .1")
    assert lab.shifted({"joint_range": "x0.9"}, **stiff).joint("hip").range[1] == 0.9


def test_a_model_is_rebuilt_with_its_includes_whatever_its_files_ending(lab, write):
    write(f"<mujoco>{capsule(0, -0.4)}</mujoco>", "models/leg.xml")
    model = lab.shifted(LONGER, name="models/robot.mjcf", leg='<include file="leg.xml"/>')
    assert model.geom_size[-1, 1] == pytest.approx(0.3)


def test_a_mesh_that_is_only_drawn_moves_with_its_limb(lab):
    drawn = '<geom name="skin" type="mesh" mesh="m" pos="0 0 -.1" euler=".1 0 0" contype="0" '
    pieces = {"leg": inertial(0.4, 3, 0.0412, 0.0024)["leg"] + drawn + 'conaffinity="0"/>'}
    before = lab.by_hand(**pieces, extra=MESH).geom("skin")
    after = lab.shifted(LONGER, **pieces, extra=MESH).geom("skin")
    assert after.pos == pytest.approx(before.pos * [1, 1, 1.5])
    assert after.quat == pytest.approx(before.quat)


@pytest.mark.parametrize("factor", [0.5, 2.5])
def test_a_humanoid_with_other_legs_stands_as_before(factor):
    def stand(shift):
        env = carryover.make_env("Humanoid-v5", shift)
        env.reset(seed=0)
        model = env.unwrapped.model
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        foot, shin = data.geom("left_foot").xpos[2], data.geom("left_shin1").xpos[2]
        gap = shin - model.geom("left_shin1").size[1] - foot
        return foot, gap, [env.step(np.zeros(17))[2] for _ in range(5)]

    (foot, gap, _), after = (
        stand(None),
        stand({"length": {"*shin": f"x{factor}", "*thigh": "x1.5"}}),
    )
    assert after == (pytest.approx(foot), pytest.approx(gap * factor, abs=1e-3), [False] * 5)
