"""Selects the blocks of a KV cache that matter most to a query, as block-sparse attention does.

opgen package block_mean block_score top_k --torch --namespace kv_ops --out kv_ops_project
pip install ./kv_ops_project
python examples/select_kv_blocks.py
"""

import importlib
import sys
from typing import Any

import torch


def select_blocks(ops: Any, keys: torch.Tensor, query: torch.Tensor, block_size: int, count: int) -> torch.Tensor:
    """From keys [heads, tokens, dim] and a query [heads, dim], the best blocks of each head, best first."""
    means = ops.block_mean(keys, block_size)
    _, blocks = ops.top_k(ops.block_score(means, query), count)
    return blocks


def main(package: str = "kv_ops") -> int:
    importlib.import_module(package)
    device = "npu" if hasattr(torch, "npu") and torch.npu.is_available() else "cpu"  # the simulator takes CPU tensors
    torch.manual_seed(0)
    keys, query = torch.randn(4, 2048, 128), torch.randn(4, 128)

    select = torch.compile(select_blocks, fullgraph=True, backend="aot_eager")
    blocks = select(getattr(torch.ops, package), keys.to(device), query.to(device), 64, 5).cpu()

    scores = torch.einsum("hbd,hd->hb", keys.unflatten(1, (-1, 64)).mean(2), query)
    agrees = torch.equal(blocks, scores.topk(5).indices)
    print(blocks, "which PyTorch selects too" if agrees else "which PyTorch does NOT select", sep="\n")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
