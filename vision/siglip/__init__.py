"""The default encoder on a CPU: SigLIP at 8 bits, without torch or transformers."""
