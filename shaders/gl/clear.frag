// glClear is undefined for integer textures.

out uvec4 cells;

void main() {
    cells = uvec4(0u);
}
