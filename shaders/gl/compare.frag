// Says whether the two buffers differ in one rectangle of a list. A busy tile costs next to
// nothing, because the search stops at the first difference.

uniform usampler2D own, previous;
uniform isampler2D rectangles;  // left, top, right, bottom, in cells of this page

out uint differs;

void main() {
    ivec4 edges = texelFetch(rectangles, ivec2(gl_FragCoord.xy), 0);
    bool found = false;
    for (int y = edges.y; y < edges.w && !found; y++)
        for (int x = edges.x / 128; x * 128 < edges.z; x++)
            if (texelFetch(own, ivec2(x, y), 0) != texelFetch(previous, ivec2(x, y), 0))
                found = true;
    differs = uint(found);
}
