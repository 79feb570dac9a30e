#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_memory_scope_semantics : require
#include "check.glsl"
layout(local_size_x = 8) in;
shared uint total;

void main() {
    uint lane = gl_SubgroupInvocationID;
    uvec4 odd = subgroupBallot(lane % 2 == 1);
    uvec3 scans = uvec3(subgroupInclusiveAdd(lane), subgroupExclusiveMax(lane), subgroupClusteredMin(lane, 4));
    uvec4 moved = uvec4(subgroupShuffleXor(lane, 3), subgroupShuffleUp(lane, 2), subgroupShuffleDown(lane, 1),
        subgroupClusteredRotate(lane, 3, 4));
    uvec4 counts = uvec4(subgroupBallotBitCount(odd), subgroupBallotExclusiveBitCount(odd), subgroupBallotFindLSB(odd),
        subgroupBallotFindMSB(odd));
    atomicAdd(total, lane, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
    subgroupBarrier();
    if (lane == 5) {
        CHECK(scans == uvec3(15, 4, 4))
        CHECK(moved == uvec4(6, 3, 6, 4))
        CHECK(counts == uvec4(4, 2, 1, 7))
        CHECK(subgroupInverseBallot(odd) && !subgroupBallotBitExtract(odd, 2))
        CHECK(gl_SubgroupLtMask.x == 31 && gl_SubgroupEqMask.x == 32)
        CHECK(atomicLoad(total, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire) == 28)
        int power;
        CHECK(frexp(12.0 + tally.zero, power) == 0.75 && ldexp(1.5, power) == 24.0)
    }
}
