from tests.harness import Case, check, each

SIZES = [{"H": 7, "W": 8}, {"H": 10, "W": 9}]


def case(name, call, outputs="y", x="float[N,2,H,W]"):
    text = f"({x} x) => ({outputs}) {{ {outputs} = {call}(x) }}"
    return Case(name, text, sizes=SIZES)


@each(
    case("max", "MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>"),
    case("max_uneven", "MaxPool<kernel_shape=[2,3], pads=[0,2,1,0]>"),
    case("max_int8", "MaxPool<kernel_shape=[3], pads=[1,1]>", x="int8[N,2,H]"),
    case("max_indices", "MaxPool<kernel_shape=[2,2], pads=[1,0,0,1]>", "y, i"),
    case("average", "AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], ceil_mode=1>"),
    case("average_uneven", "AveragePool<kernel_shape=[2,2], pads=[0,0,1,1]>"),
    case("average_dilated", "AveragePool<kernel_shape=[2,2], dilations=[2,1]>"),
    case("lp", "LpPool<kernel_shape=[2,2], p=3>"),
    case("global_average", "GlobalAveragePool"),
    case("global_max", "GlobalMaxPool"),
    case("global_lp", "GlobalLpPool<p=3>"),
)
def test_pooling(case, snapshot):
    check(case, snapshot)


@each(
    case(
        "window_larger_than_input",
        "AveragePool<kernel_shape=[3,2], strides=[3,2]>",
        x="float[N,2,2,W]",
    ),
    case("half_3d", "AveragePool<kernel_shape=[2,2,2]>", x="float16[1,2,3,H,W]"),
    case(
        "overhang_is_never_counted",
        """AveragePool<kernel_shape=[3,3], strides=[3,3], dilations=[2,2],
            ceil_mode=1, count_include_pad=1>""",
    ),
    case(
        "same_skips_a_margin",
        'MaxPool<kernel_shape=[2,1], strides=[2,5], auto_pad="SAME_UPPER">',
        "y, i",
    ),
)
def test_unusual_pools(case):
    check(case)


def test_four_spatial_axes():
    pool = case("", "MaxPool<kernel_shape=[2,2,2,2]>", x="float[1,3,2,2,2,2]")
    pool.expected = lambda x: [x.max(axis=(2, 3, 4, 5), keepdims=True)]
    check(pool)
