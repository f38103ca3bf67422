"""The `cardio-tune` command."""
