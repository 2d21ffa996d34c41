// Advances one texel by one generation. A texel is 128 cells of a row: cell i is bit i % 32 of
// channel i / 32, and the bits past the grid's last column are 0.
//
// A grid larger than a texture is cut into pages, and a texel on a page's edge reads the page
// beside it. Where the grid is not cut, that page is this one, and the choice compiles away.
//
// The host defines SPLIT_X, SPLIT_Y, RAGGED (the width is no multiple of 128), and the rule as
// SUMMARY, SUMMARISE and COMBINE.

uniform usampler2D own, north, south, west, east, north_west, north_east, south_west, south_east;
uniform ivec2 size;
uniform ivec2 before;          // the last column of the page to the west, and row to the north
uniform uvec4 west_last_cell;  // the last cell of a row of the page to the west, as one bit
uniform uvec4 own_last_cell;   // the same for this page
uniform uvec4 own_last_cells;  // that cell and all before it in its texel

out uvec4 next;

const uvec4 CELL_127 = uvec4(0u, 0u, 0u, 0x80000000u);

// What the rule needs to know about one texel of one row.
struct Summary {
    uvec4 value[SUMMARY];
};

Summary summarise(uvec4 left, uvec4 centre, uvec4 right) {
    SUMMARISE
}

uvec4 combine(Summary a, Summary b, Summary c) {
    COMBINE
}

Summary row_of(usampler2D to_west, usampler2D page, usampler2D to_east, int x, int y) {
    bool first = x == 0, last = x == size.x - 1;
    ivec2 west_at = ivec2(first ? before.x : x - 1, y), east_at = ivec2(last ? 0 : x + 1, y);
    uvec4 w = SPLIT_X && first ? texelFetch(to_west, west_at, 0) : texelFetch(page, west_at, 0);
    uvec4 e = SPLIT_X && last ? texelFetch(to_east, east_at, 0) : texelFetch(page, east_at, 0);
    uvec4 centre = texelFetch(page, ivec2(x, y), 0);

    uint west_cell = RAGGED && first ? uint((w & west_last_cell) != uvec4(0u)) : w.w >> 31;
    uvec4 east_cell = (RAGGED && last ? own_last_cell : CELL_127) & (0u - (e.x & 1u));
    uvec4 left = centre << 1 | uvec4(west_cell, centre.xyz >> 31);
    uvec4 right = centre >> 1 | uvec4(centre.yzw << 31, 0u) | east_cell;
    return summarise(left, centre, right);
}

void main() {
    int x = int(gl_FragCoord.x), y = int(gl_FragCoord.y);
    bool first = y == 0, last = y == size.y - 1;
    Summary above, below;
    if (SPLIT_Y && first) above = row_of(north_west, north, north_east, x, before.y);
    else above = row_of(west, own, east, x, first ? before.y : y - 1);
    if (SPLIT_Y && last) below = row_of(south_west, south, south_east, x, 0);
    else below = row_of(west, own, east, x, last ? 0 : y + 1);

    next = combine(above, row_of(west, own, east, x, y), below);
    if (RAGGED && x == size.x - 1) next &= own_last_cells;
}
