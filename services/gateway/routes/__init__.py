"""The API, one subject a module. Each exports a `router`."""
