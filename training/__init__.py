"""What the shipped policy is trained on, and how."""
