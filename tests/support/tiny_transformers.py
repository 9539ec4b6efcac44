"""Small checkpoints of the default models' architectures, with random weights."""

import string

import torch
import transformers as hf

_TOWER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_TEXT_LENGTH = 32


def build_detr(folder):
    config = hf.DetrConfig(
        backbone_config=hf.TimmBackboneConfig(backbone="resnet18", out_indices=[1, 2, 3, 4]),
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        num_queries=8,
        init_std=0.2,
        id2label={0: "car", 1: "boat", 2: "person"},
    )
    processor = hf.DetrImageProcessor(size={"shortest_edge": 128, "longest_edge": 256})
    return _save(folder, hf.DetrForObjectDetection, config, processor)


def build_owl(folder, version):
    """`version` is the prefix of transformers' classes: "OwlViT" or "Owlv2"."""
    tokenizer = _letter_tokenizer()
    config = getattr(hf, f"{version}Config")(
        text_config=_text_tower(tokenizer),
        vision_config=_TOWER | {"image_size": 96, "patch_size": 32},
        projection_dim=32,
    )
    images = getattr(hf, f"{version}ImageProcessor")(size={"height": 96, "width": 96})
    processor = getattr(hf, f"{version}Processor")(images, tokenizer)
    return _save(folder, getattr(hf, f"{version}ForObjectDetection"), config, processor)


def build_siglip(folder):
    tokenizer = _letter_tokenizer()
    config = hf.SiglipConfig(
        text_config=_text_tower(tokenizer),
        vision_config=_TOWER | {"image_size": 32, "patch_size": 16},
    )
    images = hf.SiglipImageProcessor(size={"height": 32, "width": 32})
    return _save(folder, hf.SiglipModel, config, hf.SiglipProcessor(images, tokenizer))


def _letter_tokenizer():
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    return hf.CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=_TEXT_LENGTH)


def _text_tower(tokenizer):
    return _TOWER | {
        "vocab_size": len(tokenizer),
        "max_position_embeddings": _TEXT_LENGTH,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }


def _save(folder, architecture, config, processor):
    torch.manual_seed(0)
    network = architecture(config)
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if "_head." in name:  # OWL's heads start so large that every output is 0 or 1.
                parameter.normal_(0, 0.1)

    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
