from pathlib import Path

import torch

torch.ops.load_library(next(Path().glob("acme*.so")))
for rows, columns in [(16, 64), (16, 8192), (8192, 64), (8192, 8192)]:
    x = torch.randn(rows, columns, device="cuda")
    for _ in range(10):
        y = torch.ops.acme.rms_norm(x)
    assert torch.allclose(y, torch.rms_norm(x, [columns], eps=1e-6), atol=1e-4)
