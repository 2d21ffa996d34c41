// Triangles whose corners are given in texels of the target.

uniform ivec2 size;
in ivec2 corner;

void main() {
    gl_Position = vec4(2.0 * vec2(corner) / vec2(size) - 1.0, 0.0, 1.0);
}
