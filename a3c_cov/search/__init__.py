"""The coverage environment: archive, edits, observations, reward, and baseline choosers."""
