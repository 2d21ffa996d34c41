// Sets every word of cells. This takes a shader because glClear is undefined for integer textures.

uniform uint word;

layout(location = 0) out uvec4 rows[4];

void main() {
    rows[0] = uvec4(word);
    rows[1] = uvec4(word);
    rows[2] = uvec4(word);
    rows[3] = uvec4(word);
}
