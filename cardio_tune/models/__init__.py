"""Fitting: preprocessing, the model families, calibration and export to ONNX."""
