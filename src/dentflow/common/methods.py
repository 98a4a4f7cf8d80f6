"""How result tables name what was scored."""

Method = tuple[str, str, str]  # model, arm and variant
Comparison = tuple[str, Method, Method]  # with the family that Holm's correction covers
