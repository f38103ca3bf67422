"""Tables ready for a search: built-in datasets, downloads, card inference and the audit."""
