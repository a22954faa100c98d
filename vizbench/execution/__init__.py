"""Where work runs: worker processes, Dask, signals and progress."""
