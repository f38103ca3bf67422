"""What people read: tables, progress and the model card."""
