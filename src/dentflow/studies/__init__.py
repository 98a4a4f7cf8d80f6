"""The kinds of study. A module or package here that calls `register` is one."""
