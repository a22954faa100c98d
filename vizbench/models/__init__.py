"""Architectures that timm lacks. Importing this registers them with timm."""

from vizbench.models import headed, lenet, scrutiny, small_cnn

__all__ = ["headed", "lenet", "scrutiny", "small_cnn"]
