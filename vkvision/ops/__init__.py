"""The operators. Each checks its arguments and describes its work as a plan; none touches Vulkan."""
