import numpy as np
import pytest

from tests.harness import Case, check, each


def random_boxes(count, extent, seed=0):
    """Corners in order; some boxes reach beyond `extent`, and some are tiny."""
    rng = np.random.default_rng(seed)
    first = rng.uniform(-0.2, 1, (count, 2)) * extent
    return np.float32(np.hstack([first, first + rng.random((count, 2)) * extent / 2]))


def roi_align(name, attributes, counts=(9, 0), opset=21):
    text = f"""(float[2,3,9,12] x, float[R,4] boxes, int64[R] images) => (y) {{
        y = RoiAlign<output_height=2, output_width=3, {attributes}>(x, boxes, images)
    }}"""
    feeds = [{"boxes": random_boxes(n, 24), "images": np.arange(n) % 2} for n in counts]
    return Case(name, text, opset, inputs=feeds)


def nms(name, operands, attributes="", count=300, scores=None, **weights):
    text = f"""(float[2,B,4] boxes, float[2,3,B] scores) => (y) {{
        y = NonMaxSuppression{attributes}(boxes, scores{operands})
    }}"""
    boxes = random_boxes(2 * count, 20).reshape(2, count, 4)
    boxes[:, ::7] = boxes[:, ::7, [2, 1, 0, 3]]  # either diagonal may be given
    if scores is None:
        scores = np.random.default_rng(1).random((2, 3, count))
    return Case(
        name, text, weights=weights, inputs=[{"boxes": boxes, "scores": scores}]
    )


LIMITS = {"most": np.array([2**62]), "iou": np.float32([0.3])}


@each(
    roi_align("roi_align", "sampling_ratio=2, spatial_scale=0.5"),
    Case(
        "roi_pool",
        """(float[2,3,9,12] x, float[R,5] rois) => (y) {
            y = MaxRoiPool<pooled_shape=[3,7], spatial_scale=0.5>(x, rois)
        }""",
        inputs={"rois": np.c_[np.arange(30) % 2, random_boxes(30, 24).round()]},
    ),
    nms("nms", ", most, iou, least", **LIMITS, least=np.float32([0.2])),
)
def test_detection(case, snapshot):
    check(case, snapshot)


@pytest.mark.parametrize("opset", [10, 16])
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("samples", [0, 3])
def test_roi_align_modes(opset, mode, samples):
    attributes = f'mode="{mode}", sampling_ratio={samples}, spatial_scale=0.5'
    check(roi_align("", attributes, (40, 0), opset))


@each(
    nms("no_limit_selects_nothing", ""),
    nms("any_overlap", ", most", most=np.array([5])),
    nms("centered", ", most, iou", "<center_point_box=1>", **LIMITS),
    nms("ties", ", most, iou", scores=np.zeros((2, 3, 300)), **LIMITS),
    nms("none_pass", ", most, iou, least", **LIMITS, least=np.float32([2])),
    nms("no_boxes", ", most, iou", count=0, **LIMITS),
)
def test_non_max_suppression(case):
    check(case)


def test_a_nan_score_does_not_hide_its_box_from_other_classes():
    scores = np.random.default_rng(2).random((2, 3, 300))
    scores[0, 1, ::2] = np.nan
    check(
        nms("", ", most, iou, least", scores=scores, **LIMITS, least=np.float32([0.5]))
    )


def test_one_box_rules_out_all_others():
    case = nms("", ", most, iou", count=900, **LIMITS)
    case.inputs[0]["boxes"][:] = [0, 0, 1, 1]
    check(case)


@pytest.mark.parametrize("most", [1, 40, 250])
def test_classes_run_out_or_fill_up_at_different_times(most):
    scores = np.random.default_rng(2).random((2, 3, 900)) ** [[1], [9], [2000]]
    limits = {"most": np.array([most]), "iou": np.float32([0.6])}
    operands, least = ", most, iou, least", np.float32([0.5])
    check(nms("", operands, count=900, scores=scores, **limits, least=least))
