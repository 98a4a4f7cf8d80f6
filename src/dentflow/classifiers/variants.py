"""The names in the `variant` column."""


def variant_name(reduction: str, classifier: str, tta: bool) -> str:
    return f"{reduction}+{classifier}" + "+tta" * tta


def cnn_variant(tta: bool) -> str:
    return "tta" if tta else "plain"
