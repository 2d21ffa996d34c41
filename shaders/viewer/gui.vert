// Dear ImGui's triangles, whose positions are in the window's units from its top-left.

uniform vec2 window;

in vec2 position;
in vec2 in_uv;
in vec4 in_tint;
out vec2 uv;
out vec4 tint;

void main() {
    uv = in_uv;
    tint = in_tint;
    gl_Position = vec4((2.0 * position / window - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
