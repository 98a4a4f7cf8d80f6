"""The Python interface, which `dentflow` itself exports."""
