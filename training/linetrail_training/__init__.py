"""Synthetic text, training and ONNX export for the models that linetrail ships."""
