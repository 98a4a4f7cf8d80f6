"""Boxes and outlines on whole radiographs, as labelling tools export them."""
