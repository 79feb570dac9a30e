#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
shared uint cell;
void main() {
    atomicStore(cell, 1u, gl_ScopeDevice, gl_StorageSemanticsShared, gl_SemanticsAcquire);  // error: cannot acquire
    atomicLoad(cell, gl_ScopeDevice, 0, gl_SemanticsAcquire);  // error: needs storage semantics
    memoryBarrier(gl_ScopeDevice, 0, 0);                 // error: must acquire or release
    subgroupAdd(int8_t(1));                              // error: GL_EXT_shader_subgroup_extended_types_int8
    dFdx(1.0);                                           // error: derivative_group
    uvec3 size = gl_WorkGroupSize;                       // error: before the size is declared
}
