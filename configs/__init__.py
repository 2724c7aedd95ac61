"""The bundled recipes, as TOML files beside this one."""
