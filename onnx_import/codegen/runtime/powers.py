"""Powers whose base and exponent have different types."""

from torch import Tensor


def whole_power(x: Tensor, exponent: Tensor) -> Tensor:
    """Floats to integer powers. Past 2**24, float32 would lose which ones are odd."""
    odd = exponent.fmod(2)
    return x.pow((exponent - odd).float()) * x.pow(odd.float())
