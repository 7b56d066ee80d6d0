"""The C++ binding of Kompute and of the Vulkan objects that its sequences refer to."""
