"""Fit the segmentation network's script classifier to labeled glyphs."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WEIGHT_DECAY = 0.01


def fit_script_head(head: nn.Linear, features: Tensor, script_indices: Tensor) -> None:
    """Set `head` by class-balanced logistic regression of (N,) `script_indices` on (N, F) `features`."""
    script_indices = script_indices.to(features.device)
    deviation, mean = torch.std_mean(features, 0)
    deviation = deviation + 1e-3
    standardized = (features - mean) / deviation
    weight, bias = (torch.zeros_like(parameter, requires_grad=True) for parameter in (head.weight, head.bias))
    class_weights = 1 / torch.bincount(script_indices, minlength=head.out_features).clamp(min=1)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def compute_loss() -> Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(F.linear(standardized, weight, bias), script_indices, class_weights)
        loss = loss + _WEIGHT_DECAY * weight.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    with torch.no_grad():
        head.weight.copy_(weight / deviation)
        head.bias.copy_(bias - head.weight @ mean)
