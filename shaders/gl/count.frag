// Counts the live cells in one rectangle of a list.

uniform usampler2D own;
uniform isampler2D rectangles;  // left, top, right, bottom, in cells of this page

out uint live;

// The cells of a texel before cell `end`. Any `end` will do.
uvec4 cells_before(int end) {
    ivec4 bits = clamp(end - ivec4(0, 32, 64, 96), 0, 32);
    return ~(uvec4(0xffffffffu) << (bits / 2) << (bits - bits / 2));  // a shift by 32 is undefined
}

// GLSL 3.30 has no bitCount.
uint count_set(uvec4 bits) {
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0fu;
    return (bits.x + bits.y + bits.z + bits.w) * 0x01010101u >> 24;
}

void main() {
    ivec4 edges = texelFetch(rectangles, ivec2(gl_FragCoord.xy), 0);
    uint sum = 0u;
    for (int x = edges.x / 128; x * 128 < edges.z; x++) {
        uvec4 inside = cells_before(edges.z - x * 128) & ~cells_before(edges.x - x * 128);
        for (int y = edges.y; y < edges.w; y++)
            sum += count_set(texelFetch(own, ivec2(x, y), 0) & inside);
    }
    live = sum;
}
