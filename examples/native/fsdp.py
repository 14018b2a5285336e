"""Train on two processes with FSDP2, sharding each block of the generated ModuleList.

Runs on the CPU over gloo. On GPUs, use the nccl backend and a "cuda" mesh.
"""

import copy
import os
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

import onnx_import

DIGITS = Path(__file__).parents[1] / "quickstart" / "digits.onnx"
PROCESSES = 2


def train(model: nn.Module, images: Tensor, labels: Tensor) -> None:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    for _ in range(5):
        optimizer.zero_grad()
        F.cross_entropy(model(images), labels).backward()
        optimizer.step()


def work(rank: int, folder: str) -> None:
    sys.path.insert(0, folder)
    from model import Model

    rendezvous = (Path(folder) / "rendezvous").as_uri()
    dist.init_process_group("gloo", rendezvous, world_size=PROCESSES, rank=rank)
    mesh = init_device_mesh("cpu", (PROCESSES,))
    torch.manual_seed(0)
    images, labels = torch.rand(32, 1, 8, 8), torch.randint(10, (32,))

    model = Model.from_pretrained().train()
    whole = copy.deepcopy(model)
    for block in model.blocks:
        fully_shard(block, mesh=mesh)
    fully_shard(model, mesh=mesh)
    train(model, images.chunk(PROCESSES)[rank], labels.chunk(PROCESSES)[rank])

    train(whole, images, labels)
    gathered = {key: value.full_tensor() for key, value in model.state_dict().items()}
    torch.testing.assert_close(gathered, dict(whole.state_dict()), atol=1e-5, rtol=1e-4)
    if rank == 0:
        print("sharded training gives the same weights as one process", flush=True)
    dist.destroy_process_group()
    # The mesh keeps gloo's threads alive, and one that frees a tensor while Python
    # shuts down aborts the process. Leave without that shutdown.
    os._exit(0)


def main() -> None:
    os.environ.setdefault(
        "GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo"
    )
    with tempfile.TemporaryDirectory() as folder:
        onnx_import.generate(DIGITS, folder)
        torch.multiprocessing.spawn(work, args=(folder,), nprocs=PROCESSES)


if __name__ == "__main__":
    main()
