"""The work behind each subcommand of `dentflow`."""
