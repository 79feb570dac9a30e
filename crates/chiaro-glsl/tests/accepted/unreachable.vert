#version 450
float[2][2] pair(float rows[3][2]) {
    return float[][](rows[0], rows[1]);
    return float[][](rows[1], rows[2]);
}
float table[3][2];
void main() { gl_PointSize = pair(table)[1][0]; } // ir: pair
