// A read of a word that other invocations change by atomics. A plain one would be a data race.
#ifndef ATOMIC_LOAD_GLSL
#define ATOMIC_LOAD_GLSL
#extension GL_KHR_memory_scope_semantics : require

#define atomic_load(word) atomicLoad(word, gl_ScopeDevice, 0, gl_SemanticsRelaxed)

#endif
