import torch

from digit_reader import read_digits

DRAWING = """
..#####.
.....##.
.....#..
..#####.
....#...
...##...
...#....
..##....
"""

image = torch.tensor([[float(dot == "#") for dot in row] for row in DRAWING.split()])
print(f"{DRAWING}\nThis is a {read_digits(image[None])[0]}.")
