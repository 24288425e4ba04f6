"""Building blocks of the structure generator.

They compute the same functions as the diffusers U-Net blocks of the same names. Importing diffusers and transformers
takes longer than writing a poem, so the default path depends on torch alone.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

GROUP_COUNT = 8
HEAD_DIM = 64


def compute_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Multi-head attention on (batch, tokens, channels) tensors, with HEAD_DIM channels for each head."""
    heads = (tensor.unflatten(2, (-1, HEAD_DIM)).transpose(1, 2) for tensor in (query, key, value))
    return functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)


class SelfAttention(nn.Module):
    """Pre-norm residual self-attention on (batch, tokens, channels)."""

    def __init__(self, channels: int, bias: bool = False, eps: float = 1e-5) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels, eps)
        self.to_qkv = nn.Linear(channels, 3 * channels, bias)
        self.to_out = nn.Linear(channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.to_out(compute_attention(*self.to_qkv(self.norm(tokens)).chunk(3, 2)))


class CrossAttention(nn.Module):
    """Pre-norm residual attention from (batch, tokens, channels) to (batch, context tokens, context_dim)."""

    def __init__(self, channels: int, context_dim: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.to_q = nn.Linear(channels, channels, bias=False)
        self.to_kv = nn.Linear(context_dim, 2 * channels, bias=False)
        self.to_out = nn.Linear(channels, channels)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        return tokens + self.to_out(compute_attention(self.to_q(self.norm(tokens)), *self.to_kv(context).chunk(2, 2)))


class FeedForward(nn.Module):
    """Pre-norm residual MLP with a GELU, or a GEGLU if `is_gated`."""

    def __init__(self, channels: int, is_gated: bool, eps: float = 1e-5) -> None:
        super().__init__()
        self.is_gated = is_gated
        self.norm = nn.LayerNorm(channels, eps)
        self.to_hidden = nn.Linear(channels, (8 if is_gated else 4) * channels)
        self.to_out = nn.Linear(4 * channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.to_hidden(self.norm(tokens))
        if not self.is_gated:
            return tokens + self.to_out(functional.gelu(hidden))
        value, gate = hidden.chunk(2, 2)
        return tokens + self.to_out(value * functional.gelu(gate))


class TransformerBlock(nn.Module):
    """Self-attention, cross-attention and a gated MLP."""

    def __init__(self, channels: int, context_dim: int) -> None:
        super().__init__()
        self.self_attention = SelfAttention(channels)
        self.cross_attention = CrossAttention(channels, context_dim)
        self.feed_forward = FeedForward(channels, is_gated=True)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:
        return self.feed_forward(self.cross_attention(self.self_attention(tokens), context))


class Transformer2D(nn.Module):
    """Residual transformer blocks over the positions of a (batch, channels, height, width) feature map."""

    def __init__(self, channels: int, context_dim: int, block_count: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(GROUP_COUNT, channels, 1e-6)
        self.proj_in = nn.Linear(channels, channels)
        self.blocks = nn.ModuleList(TransformerBlock(channels, context_dim) for _ in range(block_count))
        self.proj_out = nn.Linear(channels, channels)

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        tokens = self.proj_in(self.norm(features).permute(0, 2, 3, 1).flatten(1, 2))
        for block in self.blocks:
            tokens = block(tokens, context)
        return features + self.proj_out(tokens).unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)


class ResnetBlock(nn.Module):
    """Two 3 x 3 convolutions, with a scale and a shift from a (batch, embedding_dim) embedding between them."""

    def __init__(self, in_channels: int, out_channels: int, embedding_dim: int) -> None:
        super().__init__()
        self.norm1 = nn.GroupNorm(GROUP_COUNT, in_channels)
        self.conv1 = nn.Conv2d(in_channels, out_channels, 3, padding=1)
        self.time_emb_proj = nn.Linear(embedding_dim, 2 * out_channels)
        self.norm2 = nn.GroupNorm(GROUP_COUNT, out_channels)
        self.conv2 = nn.Conv2d(out_channels, out_channels, 3, padding=1)
        self.conv_shortcut = nn.Identity() if in_channels == out_channels else nn.Conv2d(in_channels, out_channels, 1)

    def forward(self, features: Tensor, embedding: Tensor) -> Tensor:
        scale, shift = self.time_emb_proj(embedding)[..., None, None].chunk(2, 1)
        hidden = self.norm2(self.conv1(functional.silu(self.norm1(features))))
        return self.conv_shortcut(features) + self.conv2(functional.silu(torch.addcmul(shift, hidden, 1 + scale)))
