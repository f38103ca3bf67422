"""What to try next, when to stop, and which model is the champion."""
