import numpy as np

from tests.harness import Case, check, each, session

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
