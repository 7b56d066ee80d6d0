"""The models of `vkvision.ops.filter`."""
