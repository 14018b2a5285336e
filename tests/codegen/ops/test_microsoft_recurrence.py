import numpy as np

from tests.harness import Case, check, each, session
from tests.single_node import assert_native, node_case, skip

KERNEL = {"w": (6, 1, 3), "b": (6,)}


def conv(attributes, x="N,6,L", past="N,6,2", name="", weights=KERNEL):
    inputs = f"float[{x}] x" + (f", float[{past}] past" if past else "")
    operands = "x, w, b, past" if past else "x, w"
    node = f"com.microsoft.CausalConvWithState<{attributes}>({operands})"
    text = f"({inputs}) => (y, present) {{ y, present = {node} }}"
    return Case(name or attributes, text, weights=weights)


@each(conv('activation="silu"', name="causal_conv"))
def test_operators(case, snapshot):
    check(case, snapshot)


@each(
    conv("dilation=2", past=None),
    conv("dilation=3", past="N,6,6"),
    conv("channels_last=1", x="N,L,6", past="N,2,6"),
    conv("channels_last=1, dilation=2", x="N,L,2,3", past="N,4,2,3"),
    conv("ndim=1", past=None, name="one_tap", weights={"w": (6, 1, 1)}),
)
def test_causal_conv(case):
    check(case)


def with_window(plain, windowed, steps_axis):
    """onnxruntime's CPU has no window, but gives the state after any prefix."""
    oracle = session(plain.proto())

    def expected(*arrays):
        *streams, past = arrays
        names = [x.name for x in oracle.get_inputs()]
        steps, states = streams[0].shape[steps_axis], []
        for count in range(steps - len(past) + 1, steps + 1):
            prefixes = [x.take(range(max(count, 1)), steps_axis) for x in streams]
            y, state = oracle.run(None, dict(zip(names, [*prefixes, past[-1]])))
            states.append(state if count > 0 else np.zeros_like(state))
        return y, np.stack(states)

    windowed.expected, windowed.sizes = expected, [{"L": 1}, {"L": 5}]
    return windowed


def linear_attention(window):
    state = f"{window},N,2,3,3" if window else "N,2,3,3"
    text = f"""(float[N,L,6] q, float[N,L,6] k, float[N,L,6] v, float[{state}] past)
    => (y, present) {{
        y, present = com.microsoft.LinearAttention<
            q_num_heads=2, kv_num_heads=2, update_rule="linear", state_window={window}
        >(q, k, v, past)
    }}"""
    return Case("linear_attention", text)


def test_conv_keeps_a_window_of_states(snapshot):
    windowed = conv("state_window=3", past="3,N,6,2")
    check(with_window(conv("ndim=1"), windowed, steps_axis=2), snapshot)


def test_linear_attention_keeps_a_window_of_states():
    check(with_window(linear_attention(0), linear_attention(3), steps_axis=1))


OFFSETS = np.int32([0, 3, 4, 9])
STORED = ("w", "b", "scale", "a_log", "dt_bias", "rate")


def ragged_conv(name, outputs="y, present", counts=None, size=2, **attributes):
    operands = {
        "x": (9, 6),
        "w": (6, 1, 3),
        "offsets": OFFSETS,
        "b": (6,),
        "past": (3, 6, size),
        "counts": counts,
    }
    return node_case(
        name,
        "VarlenCausalConvWithState",
        operands,
        outputs,
        stored=STORED,
        **attributes,
    )


def delta_net(name, tokens, changes=None, outputs="y, present", **attributes):
    operands = {
        "q": (*tokens, 2, 8),
        "k": (*tokens, 2, 8),
        "v": (*tokens, 4, 6),
        "offsets": None,
        "decay": (*tokens, 4),
        "beta": (*tokens, 4),
        "past": (3, 4, 6, 8),
        "a_log": (4,),
        "dt_bias": (4,),
    }
    usual = {
        "gate_activation": "softplus",
        "beta_activation": "sigmoid",
        "qk_l2_norm": 1,
    }
    return node_case(
        name,
        "GatedDeltaNet",
        operands | (changes or {}),
        outputs,
        stored=STORED,
        **usual | attributes,
    )


def gated_norm(name, x, **attributes):
    operands = {"x": x, "scale": (12,), "gate": x}
    return node_case(name, "GatedRMSNorm", operands, stored=STORED, **attributes)


@each(
    delta_net("delta_net", (3, 5)),
    gated_norm("gated_norm", (2, 3, 24)),
    node_case(
        "gated_add", "GatedAdd", {"x": (2, 3, 4), "z": (2, 3, 4), "gate": (2, 3, 1)}
    ),
    node_case(
        "gates",
        "LinearAttentionGate",
        {"a": (2, 3, 4), "dt_bias": (4,), "rate": (4,), "z": (2, 3, 4)},
        "decay, beta",
        stored=STORED,
    ),
    ragged_conv("ragged_conv", activation="silu"),
)
def test_gates_and_states(case, snapshot):
    check(case, snapshot)
    assert_native(case)


NO_GATES = skip("a_log", "dt_bias")
TINY = np.full((3, 2, 2, 8), 1e-6, "f")


@each(
    gated_norm("sigmoid", (5, 12), activation="sigmoid", epsilon=0.5),
    ragged_conv("dilated", size=4, dilation=2),
    delta_net("uniform", (6,), scale=0.5),
    delta_net("ragged", (9,), {"offsets": OFFSETS}),
    delta_net("no_state", (9,), {"offsets": OFFSETS, "past": None}),
    delta_net("packed", (6,), {"q": (6, 56), **skip("k", "v")}),
    delta_net("tiny_keys", (3, 2), {"q": TINY, "k": TINY}),
    delta_net(
        "by_feature",
        (6,),
        {"decay": (6, 4, 8), "dt_bias": (32,)},
        gate_activation="kda",
    ),
    delta_net(
        "gated",
        (3, 2),
        {"beta": None, **NO_GATES},
        update_rule="gated",
        gate_activation="none",
        beta_activation="none",
        qk_l2_norm=0,
    ),
    delta_net(
        "delta",
        (3, 2),
        {"decay": None, **NO_GATES},
        update_rule="delta",
        gate_activation="none",
    ),
)
def test_other_forms(case):
    check(case)


def test_conv_captures_its_first_tokens(snapshot):
    counts = np.int32([2, 3, 9])
    check(
        ragged_conv("", "y, present, update", counts, state_update_capacity=4), snapshot
    )


def capturing(active):
    changes = {
        "offsets": np.int32([0, 3, 5, 9]),
        "counts": np.int32([2, 2, 3]),
        "active": np.int32([active]),
    }
    return delta_net("", (9,), changes, "y, present, update", state_update_capacity=2)


def test_delta_net_captures_its_first_steps(snapshot):
    check(capturing(active=1), snapshot)
    check(capturing(active=0))
