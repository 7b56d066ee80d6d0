"""From plans to Programs: joining, fusion, generated GLSL, the memory plan and lowering."""
