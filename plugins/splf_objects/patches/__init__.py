"""The model on a pretrained backbone, whose boxes are sums of patch vectors."""
