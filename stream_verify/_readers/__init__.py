"""Turn a metered file into values: JSON, TOML and XML."""
