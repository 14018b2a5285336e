"""Seeded damage to valid models."""

import contextlib

from onnx import ModelProto

NUMBERS = [
    0,
    1,
    -1,
    2,
    3,
    -2,
    7,
    -9,
    16,
    255,
    2**31 - 1,
    -(2**31),
    2**40,
    2**63 - 1,
    -(2**63),
]
FLOATS = [0.0, -1.0, 0.5, 1e30, float("inf"), float("nan")]
WORDS = [
    "",
    "self",
    "class",
    "a b",
    '"""\n',
    "\0",
    "é",
    "/a/b.0/c",
    "0",
    "If",
    "Concat",
    "axis",
]


def mutate_bytes(model, rng):
    data = bytearray(model.SerializeToString())
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(data))
        match rng.randrange(6):
            case 0:
                del data[start : start + rng.randint(1, 8)]
            case 1:
                data[start] = rng.randrange(256)
            case _:
                data[start] ^= 1 << rng.randrange(8)
    return bytes(data)


def mutate_structure(model, rng):
    """Clear, repeat or replace fields; the result is still a protobuf."""
    mutant = ModelProto.FromString(model.SerializeToString())
    for _ in range(rng.choice([1, 1, 2, 3])):
        places = list(_fields(mutant))
        message, field = rng.choice(places)
        # Another value of the same field is the likeliest to get past the first checks.
        peers = [_pick(m, f, rng) for m, f in places if f is field]
        with contextlib.suppress(ValueError):  # a number outside the field's range
            _change(message, field, _replacement(field, peers, rng), rng)
    return mutant.SerializeToString()


def _fields(message):
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from _fields(child)


def _pick(message, field, rng):
    value = getattr(message, field.name)
    return rng.choice(value) if field.is_repeated else value


def _replacement(field, peers, rng):
    if field.message_type or rng.random() < 0.5:
        return rng.choice(peers)
    match peers[0]:
        case str():
            return rng.choice(WORDS)
        case float():
            return rng.choice(FLOATS)
        case bytes() as data if data and len(data) % 8 == 0:
            start = 8 * rng.randrange(len(data) // 8)
            number = rng.choice(NUMBERS).to_bytes(8, "little", signed=True)
            return data[:start] + number + data[start + 8 :]
        case bytes():
            return rng.randbytes(len(peers[0]))
    return rng.choice([*NUMBERS, rng.randrange(30)])


def _change(message, field, new, rng):
    current, action = getattr(message, field.name), rng.randrange(5)
    if field.message_type:
        new = type(new).FromString(new.SerializeToString())
    if field.is_repeated:
        index = rng.randrange(len(current))
        if action != 0:
            del current[index]
        if action != 1:
            current.insert(index, new)
    elif action == 0:
        message.ClearField(field.name)
    elif field.message_type:
        current.CopyFrom(new)
    else:
        setattr(message, field.name, new)
