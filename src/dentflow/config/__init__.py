"""The sections of the config that all kinds of study share."""
