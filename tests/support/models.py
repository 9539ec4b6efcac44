"""Checkpoints for the libraries whose published weights the tests do not download."""

import json

import torch


def build_open_clip(folder):
    import open_clip

    config = {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
        "text_cfg": {"context_length": 16, "width": 16, "heads": 1, "layers": 1},
    }
    torch.manual_seed(0)
    torch.save(open_clip.CLIP(**config).state_dict(), folder / "open_clip_pytorch_model.bin")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return folder


def build_upscaler(path, channels=3):
    """Real-ESRGAN's compact network. With weights near zero, it repeats each pixel."""
    from spandrel.architectures.Compact import Compact

    torch.manual_seed(0)
    network = Compact(num_in_ch=channels, num_out_ch=channels, num_feat=8, num_conv=2, upscale=4)
    torch.save({"params": {k: v * 0.01 for k, v in network.state_dict().items()}}, path)
    return path


def build_yolo(path, layout="yolo11n.yaml"):
    """A YOLO from its YAML, with its head biased so that it sees boats everywhere."""
    from agenticvision.vision.detection.ultralytics_setup import import_ultralytics

    import_ultralytics()
    from ultralytics.nn import tasks

    kinds = {"-seg": "SegmentationModel", "-obb": "OBBModel", "-world": "WorldModel"}
    kind = next((kind for mark, kind in kinds.items() if mark in layout), "DetectionModel")
    torch.manual_seed(0)
    network = getattr(tasks, kind)(layout, nc=2, verbose=False)
    network.names, head = {0: "car", 1: "boat"}, network.model[-1]
    head.cv3[-1][-1].bias.data[1] = 1.0
    if kind == "SegmentationModel":  # Each mask fills its box.
        head.cv4[-1][-1].bias.data[:] = head.proto.cv3.bn.bias.data[:] = 1.0
    torch.save({"model": network, "train_args": {"task": tasks.guess_model_task(network)}}, path)
    return path


def build_inception(folder):
    """FID's network with random weights, under the name that pyiqa looks for in its cache."""
    from pyiqa.archs.inception import FID_WEIGHTS_URL
    from torchvision.models import Inception3

    torch.manual_seed(0)
    network = Inception3(num_classes=1008, aux_logits=False, init_weights=False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(network.state_dict(), folder / FID_WEIGHTS_URL.rsplit("/", 1)[1])
