"""The default detector as a CPU runs it: DETR at 8 bits, in ONNX Runtime."""
