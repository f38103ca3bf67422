"""One module per model family, named as its file in `search_spaces/`."""
