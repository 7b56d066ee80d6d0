"""The models of `vkvision.ops.pixel`."""
