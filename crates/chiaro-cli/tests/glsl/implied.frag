#extension GL_ARB_fragment_shader_interlock : require
#extension GL_ARB_shader_stencil_export : require
#extension GL_AMD_shader_early_and_late_fragment_tests : require

layout(early_and_late_fragment_tests_amd) in;
layout(stencil_ref_less_front_amd) out int gl_FragStencilRefARB;       // spirv: StencilRefLessFrontAMD
layout(constant_id = 24) gl_MaxImageUnits;                             // spirv: SpecId 24

void main() {
    beginInvocationInterlockARB();                                     // spirv: PixelInterlockOrderedEXT
    gl_FragStencilRefARB = gl_MaxImageUnits;
    endInvocationInterlockARB();
}
