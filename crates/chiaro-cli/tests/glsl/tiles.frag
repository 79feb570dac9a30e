#extension GL_EXT_shader_tile_image : require
#extension GL_AMD_texture_gather_bias_lod : require
#extension GL_QCOM_image_processing : require

layout(location = 0) tileImageEXT attachmentEXT earlier;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 colour;

void main() {
    colour = colorAttachmentReadEXT(earlier);                          // spirv: OpColorAttachmentReadEXT
    colour += textureGatherLodAMD(picture, colour.xy, 2.0, 1);         // spirv: ImageGatherBiasLodAMD
    colour += textureBoxFilterQCOM(picture, colour.xy, vec2(2));       // spirv: OpImageBoxFilterQCOM
}
