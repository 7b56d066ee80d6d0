"""The models of `vkvision.ops.features`."""
