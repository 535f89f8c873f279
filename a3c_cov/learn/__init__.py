"""Learning: A3C workers, the global network, losses and logs. TensorFlow is used nowhere else."""
