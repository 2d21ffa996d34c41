// A baseline: Life at one byte a cell, as a first OpenGL version would do it.

uniform usampler2D cells;
uniform ivec2 size;
out uint next;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    ivec2 before = ivec2(at.x == 0 ? size.x - 1 : at.x - 1, at.y == 0 ? size.y - 1 : at.y - 1);
    ivec2 after = ivec2(at.x == size.x - 1 ? 0 : at.x + 1, at.y == size.y - 1 ? 0 : at.y + 1);
    ivec3 xs = ivec3(before.x, at.x, after.x), ys = ivec3(before.y, at.y, after.y);
    uint total = 0u;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) total += texelFetch(cells, ivec2(xs[i], ys[j]), 0).r;
    next = uint(total == 3u || (total == 4u && texelFetch(cells, at, 0).r == 1u));
}
