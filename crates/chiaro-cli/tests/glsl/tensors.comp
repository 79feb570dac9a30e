#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_NV_cooperative_vector : require
#extension GL_ARM_tensors : require


#define MATRIX coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
layout(binding = 0) buffer Data { float values[]; };
layout(binding = 1) uniform tensorARM<float, 2> weights;

float larger(const in float a, const in float b) { return max(a, b); }

void main() {
    MATRIX loaded, rows;
    coopMatLoadTensorNV(loaded, values, 0, setTensorLayoutDimensionNV(createTensorLayoutNV(2), 64, 64));
    coopMatReduceNV(rows, loaded, gl_CooperativeMatrixReduceRowNV, larger); // spirv: Row %larger
    coopvecNV<float, 3> layer = coopvecNV<float, 3>(rows[0], vec2(1));
    coopVecStoreNV(tanh(layer), values, 16);                                // spirv: OpCooperativeVectorStoreNV
    tensorReadARM(weights, uint[](1, 2), values[0]);                        // spirv: OpTensorReadARM
}
