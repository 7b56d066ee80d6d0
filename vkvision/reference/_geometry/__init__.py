"""The models of `vkvision.ops.geometry`."""
