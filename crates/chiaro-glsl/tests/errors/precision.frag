#version 310 es
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler3D volume;            // error: no default precision
highp bool flag;                                         // error: cannot have a precision
mediump float stated;
int count;
void scoped() {
    precision lowp float;
    vec2 covered;
}
void main() {
    vec2 uncovered;                                      // error: 'float' has no default precision
}
