"""What happens inside one fold of a `signature` or `fusion` study."""
