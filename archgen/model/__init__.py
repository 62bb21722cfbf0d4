"""What every vendor has: GPUs, targets, features, images, occupancy and tunings."""
