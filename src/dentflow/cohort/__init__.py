"""From a user's manifest to the table of samples."""
