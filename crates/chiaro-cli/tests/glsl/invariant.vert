#pragma STDGL invariant(all)

layout(location = 0) out struct Pair { float first; vec2 second; } pair;   // spirv: %Pair 1 Invariant

void main() {
    pair.second = 1.5.xxx.zy;                                              // spirv: OpConstant %float 1.5
}
