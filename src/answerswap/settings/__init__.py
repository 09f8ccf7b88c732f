"""The settings that the library takes. A config file holds the same keys."""
