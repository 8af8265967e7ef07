"""One folder for each format. Nothing about a format stands anywhere else."""
