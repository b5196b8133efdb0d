"""The settings: `config.toml` in the home, overridden by `BRAIN_*` in the environment."""
