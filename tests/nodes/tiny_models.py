"""A node pack for the test server: ComfyUI's own Stable Diffusion classes, tiny and with random weights."""

import comfy.controlnet
import comfy.model_patcher
import comfy.sd
import comfy.supported_models
import torch
from comfy.cldm.cldm import ControlNet
from comfy.ldm.models.autoencoder import AutoencoderKL

CPU = torch.device("cpu")
CONTEXT_WIDTH = 16
UNET_CONFIG = {
    "image_size": 32,
    "in_channels": 4,
    "out_channels": 4,
    "model_channels": 32,
    "channel_mult": [1, 1],
    "num_res_blocks": [1, 1],
    "transformer_depth": [0, 0],
    "transformer_depth_middle": 1,
    "transformer_depth_output": [0, 0, 0, 0],
    "use_spatial_transformer": True,
    "context_dim": CONTEXT_WIDTH,
    "legacy": False,
    "dtype": torch.float32,
}
VAE_CONFIG = {
    "embed_dim": 4,
    "ddconfig": {
        "double_z": True,
        "z_channels": 4,
        "resolution": 256,
        "in_channels": 3,
        "out_ch": 3,
        "ch": 32,
        "ch_mult": [1, 1, 1, 1],
        "num_res_blocks": 1,
        "attn_resolutions": [],
    },
}


def randomize_weights(network):
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.08, generator=generator)
    return network


class ConstantTextEncoder:
    def tokenize(self, text):
        return text

    def encode_from_tokens_scheduled(self, tokens):
        return [[torch.ones(1, 4, CONTEXT_WIDTH), {}]]


class TinyCheckpointLoader:
    RETURN_TYPES, FUNCTION, CATEGORY = ("MODEL", "CLIP", "VAE"), "load", "tests"

    @classmethod
    def INPUT_TYPES(cls):  # noqa: N802
        return {"required": {}}

    def load(self):
        model = randomize_weights(comfy.supported_models.SD15(UNET_CONFIG).get_model({}))
        vae = comfy.sd.VAE(randomize_weights(AutoencoderKL(**VAE_CONFIG)).state_dict(), config={"params": VAE_CONFIG})
        return comfy.model_patcher.ModelPatcher(model, CPU, CPU), ConstantTextEncoder(), vae


class TinyControlNetLoader(TinyCheckpointLoader):
    RETURN_TYPES = ("CONTROL_NET",)

    def load(self):
        network = randomize_weights(ControlNet(hint_channels=3, num_heads=8, **UNET_CONFIG))
        return (comfy.controlnet.ControlNet(network, load_device=CPU),)


NODE_CLASS_MAPPINGS = {"TinyCheckpointLoader": TinyCheckpointLoader, "TinyControlNetLoader": TinyControlNetLoader}
