"""The small changes that turn a matching graph into a near miss.

Each of KINDS lists the changes of one kind, as a function and its further arguments.
Many give a graph that is invalid; onnxruntime sorts those out.
"""

import itertools
import math

import numpy as np
from onnx import AttributeProto, TensorProto, defs, helper

FAMILIES = [
    ["Add", "Sub", "Mul", "Div", "Pow", "Min", "Max"],
    ["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"],
    ["And", "Or", "Xor"],
    ["ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin"],
    ["Softmax", "LogSoftmax"],
    ["Sigmoid", "Tanh", "Relu", "Sqrt", "Exp", "Neg"],
    ["Floor", "Ceil"],
    ["Reshape", "Expand"],
    ["Squeeze", "Unsqueeze"],
]
CASTS = [
    *(TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE),
    *(TensorProto.BOOL, TensorProto.UINT8, TensorProto.INT32, TensorProto.INT64),
]
RETYPINGS = [
    *(("float32", new) for new in ("float16", "float64", "int32")),
    *(("int64", "int32"), ("uint8", "int8"), ("int8", "uint8")),
]
MAX_ELEMENTS = 6  # of a constant whose elements are changed one by one


# Constants


def constants(specimen):
    for position, slot, name in specimen.reads():
        if (array := specimen.constants.get(name)) is not None:
            for other in _other_arrays(array):
                yield set_constant, position, slot, other
            yield pass_at_run_time, position, slot
            if array.dtype.kind == "f":
                yield make_trained, position, slot


def _other_arrays(array):
    yield from (array[None], array.reshape((1,) * (5 - array.ndim) + array.shape))
    if array.ndim:
        yield from (array[::-1], array[:1], array[:-1], array[..., None], array.T)
    else:
        yield np.array([array, array + array, array, array], array.dtype)
    if array.dtype.kind == "f":
        yield from (array * factor for factor in array.dtype.type([-1, 1.02, 2]))
        for number in (0, -0.0, 1, 0.5, -1e4, -1e9, -math.inf, math.inf):
            with np.errstate(over="ignore"):
                yield np.full_like(array, number)
    if array.dtype.kind in "biu" and array.size:
        places = range(array.size) if array.size <= MAX_ELEMENTS else (0, 1, -1)
        for place in places:
            old = int(array.flat[place])
            for new in sorted({old - 1, old + 1, 2 * old, -old, 0, 1, -1} - {old}):
                if abs(new) < 2**63:
                    other = array.copy()
                    other.flat[place] = np.array(new).astype(array.dtype)
                    yield other


def set_constant(specimen, position, slot, array):
    """For this one reader. An initializer stays one, under a name like its own."""
    operands = specimen.nodes[position].input
    if operands[slot] in specimen.literals:
        operands[slot] = specimen.add_literal(array)
    else:
        operands[slot] = f"{specimen.fresh('other')}_{operands[slot]}"
        specimen.constants[operands[slot]] = np.asarray(array)


def pass_at_run_time(specimen, position, slot):
    operands = specimen.nodes[position].input
    operands[slot] = specimen.add_input(specimen.constants[operands[slot]])
    specimen.given.add(operands[slot])


def make_trained(specimen, position, slot):
    operands, name = specimen.nodes[position].input, f"{specimen.fresh('fc')}.weight"
    specimen.constants[name] = specimen.constants[operands[slot]]
    operands[slot] = name


# Axes and other attributes


def attributes(specimen):
    for position, node in enumerate(specimen.nodes):
        present = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        for name, kind in _attribute_types(node, specimen.opsets).items():
            for value in _other_attributes(name, kind, present.get(name)):
                if value != present.get(name):
                    yield set_attribute, position, name, value


def _attribute_types(node, opsets):
    if node.domain:
        return {attribute.name: attribute.type for attribute in node.attribute}
    schema = defs.get_schema(node.op_type, opsets[""])
    return {name: int(a.type) for name, a in sorted(schema.attributes.items())}


def _other_attributes(name, kind, old):
    if name == "to":
        yield from CASTS
    elif name == "perm" and old:
        for i, j in itertools.combinations(range(len(old)), 2):
            yield [old[{i: j, j: i}.get(k, k)] for k in range(len(old))]
    elif name == "num_outputs":
        return  # onnxruntime aborts if it is not the number of outputs
    elif name == "auto_pad":
        yield from ("SAME_UPPER", "SAME_LOWER")
    elif name == "reduction":
        yield from ("add", "max")
    elif kind == AttributeProto.INT:
        yield from range(-2, 4) if name in ("axis", "start", "end") else range(3)
    elif kind == AttributeProto.FLOAT:
        yield from (0.25, 2.0)
    elif kind == AttributeProto.INTS and old:
        yield from ([*old[:i], old[i] + 1, *old[i + 1 :]] for i in range(len(old)))


def set_attribute(specimen, position, name, value):
    node = specimen.nodes[position]
    kept = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend([*kept, helper.make_attribute(name, value)])


# Operators and their operands


def operators(specimen):
    for position, node in enumerate(specimen.nodes):
        for family in FAMILIES:
            if node.op_type in family:
                others = (other for other in family if other != node.op_type)
                yield from ((set_operator, position, other) for other in others)


def set_operator(specimen, position, op_type):
    specimen.nodes[position].op_type = op_type


def operands(specimen):
    for position, node in enumerate(specimen.nodes):
        for i, j in itertools.combinations(range(min(len(node.input), 3)), 2):
            if node.input[i] != node.input[j]:
                yield swap_operands, position, i, j
    for position, slot, name in specimen.reads():
        if name not in specimen.constants:
            nearby = specimen.nodes[max(position - 3, 0) : position]
            for other in [*specimen.shapes, *(node.output[0] for node in nearby)]:
                if other != name:
                    yield set_operand, position, slot, other


def swap_operands(specimen, position, i, j):
    names = specimen.nodes[position].input
    names[i], names[j] = names[j], names[i]


def set_operand(specimen, position, slot, name):
    specimen.nodes[position].input[slot] = name


# Types and values


def dtypes(specimen):
    arrays = [*specimen.examples.values(), *specimen.constants.values()]
    present = {array.dtype.name for array in arrays}
    yield from ((retype, old, new) for old, new in RETYPINGS if old in present)


def retype(specimen, old, new):
    for arrays in (specimen.examples, specimen.constants):
        with np.errstate(all="ignore"):
            arrays |= {k: a.astype(new) for k, a in arrays.items() if a.dtype == old}
    codes = [helper.np_dtype_to_tensor_dtype(np.dtype(name)) for name in (old, new)]
    for node in specimen.nodes:
        for attribute in node.attribute:
            if (attribute.name, attribute.i) == ("to", codes[0]):
                attribute.i = codes[1]


def values(specimen):
    for name, example in specimen.examples.items():
        if example.dtype.kind == "f" and name not in specimen.given:
            yield from ((put_among, name, x) for x in (0.0, -0.0, 30.0, math.nan))


def put_among(specimen, name, number):
    specimen.special[name] = number


# Sizes


def sizes(specimen):
    for name, shape in specimen.shapes.items():
        yield from ((forget_rank, name), (add_axis, name))
        for axis, size in itertools.product(range(len(shape)), (0, 1, "own")):
            if size != shape[axis]:
                yield set_size, name, axis, size
    dims = dict.fromkeys(dim for shape in specimen.shapes.values() for dim in shape)
    for old, new in itertools.product(dims, (0, 1, "shared")):
        if old != new and not (isinstance(old, str) and isinstance(new, str)):
            yield set_sizes, old, new


def forget_rank(specimen, name):
    specimen.unranked.add(name)


def add_axis(specimen, name):
    specimen.shapes[name].insert(0, 2)


def set_size(specimen, name, axis, size):
    """A new symbol starts from the size that it stands in for."""
    shape = specimen.shapes[name]
    if isinstance(size, str):
        size = f"{size}{len(specimen.sizes)}"
        old = specimen.sizes.get(shape[axis], shape[axis])
        specimen.sizes[size] = 2 if old == 1 else old
    shape[axis] = size


def set_sizes(specimen, old, new):
    """In every input and, unless the new size is a symbol, in every weight."""
    for name, shape in specimen.shapes.items():
        specimen.shapes[name] = [new if dim == old else dim for dim in shape]
    if isinstance(new, str):
        specimen.sizes[new] = 2 if old == 1 else old
        return
    for name, array in specimen.constants.items():
        if name not in specimen.literals and array.ndim:
            cuts = tuple(slice(new if dim == old else None) for dim in array.shape)
            specimen.constants[name] = array[cuts]


def broadcasts(specimen):
    for position, slot, _ in specimen.reads():
        for rank in range(1, 6):
            yield expand_operand, position, slot, rank


def expand_operand(specimen, position, slot, rank):
    """Along the axis `-rank`, to a size that only the run tells."""
    node, symbol = specimen.nodes[position], specimen.fresh("copies")
    specimen.sizes[symbol] = 3
    carrier = specimen.add_input(np.float32(0), [symbol, *[1] * (rank - 1)])
    shape = specimen.add_node(position, "Shape", carrier)
    node.input[slot] = specimen.add_node(
        position + 1, "Expand", node.input[slot], shape
    )


# Who else sees a value


def readers(specimen):
    read = {name for _, _, name in specimen.reads()}
    for name in [*specimen.results(), *sorted(read & specimen.constants.keys())]:
        if name not in specimen.outputs:
            yield make_output, name
        yield from ((read_again, name, op_type) for op_type in ("Abs", "Shape"))
    yield (compute_twice,)


def make_output(specimen, name):
    specimen.outputs.append(name)


def read_again(specimen, name, op_type):
    specimen.outputs.append(specimen.add_node(len(specimen.nodes), op_type, name))


def compute_twice(specimen):
    """In one module, where equal nodes are merged."""
    suffix = specimen.fresh("_again")
    twins = {name: name + suffix for name in specimen.results()}
    for node in list(specimen.nodes):
        names = ([twins.get(x, x) for x in side] for side in (node.input, node.output))
        twin = helper.make_node(node.op_type, *names, domain=node.domain)
        twin.attribute.extend(node.attribute)
        specimen.nodes.append(twin)
    specimen.outputs += [twins[name] for name in specimen.outputs if name in twins]
    for node in specimen.nodes:
        node.name = f"/m/{node.output[0]}"


KINDS = [
    *(constants, attributes, operators, operands),
    *(dtypes, values, sizes, broadcasts, readers),
]
