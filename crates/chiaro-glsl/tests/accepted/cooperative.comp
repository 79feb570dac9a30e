#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Data { int numbers[]; };
void main() {
    coopmat<int, gl_ScopeSubgroup, 8, 4, gl_MatrixUseA> a;  // ir: [type i32, constant 3u, constant 8u, constant 4u, constant 0u]
    coopMatLoad(a, numbers, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
    a[numbers[0]] += 1;
    coopmat<int, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> sum;
    sum = coopMatMulAdd(-a, coopmat<int, gl_ScopeSubgroup, 4, 8, gl_MatrixUseB>(2), sum);  // ir: , 15u
    coopMatStore(sum * 3, numbers, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
}
