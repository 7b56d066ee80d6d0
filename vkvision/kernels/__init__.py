"""From GLSL and build options to pipelines, with a cache at each stage."""
