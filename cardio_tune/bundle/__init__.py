"""The pulled folder: its format, writing it, loading it and predicting."""
