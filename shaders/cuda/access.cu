// Reads, writes and counts cells. Each kernel has one thread for each element that it produces.

// Bits 0, 4, ..., 28 as one byte.
__device__ __forceinline__ Word every_fourth(Word bits) {
    bits &= 0x11111111;
    bits = (bits | bits >> 3) & 0x03030303;
    bits = (bits | bits >> 6) & 0x000f000f;
    return (bits | bits >> 12) & 0xff;
}

// The inverse of every_fourth.
__device__ __forceinline__ Word spread(Word bits) {
    bits &= 0xff;
    bits = (bits | bits << 12) & 0x000f000f;
    bits = (bits | bits << 6) & 0x03030303;
    return (bits | bits << 3) & 0x11111111;
}

// `packed` holds `down` plain rows of `across` groups, whose top-left is group x of row y.
extern "C" __global__ void write_rows(
    uint4* cells, const uint4* packed, int groups, int x, int y, int across, int down)
{
    const Index index = thread_index();
    if (index >= (Index)across * down) return;
    const Group plain = load(packed + index);
    Group group = {};
    for (int w = 0; w < 4; w++)
        for (int p = 0; p < 4; p++) group.word[w] |= every_fourth(plain.word[p] >> w) << 8 * p;
    store(cells + (y + index / across) * groups + x + index % across, group);
}

extern "C" __global__ void read_rows(
    const uint4* cells, uint4* packed, Index width, int groups, int x, int y, int across, int down)
{
    const Index index = thread_index();
    if (index >= (Index)across * down) return;
    const Index column = x + index % across;
    const Group group = load(cells + (y + index / across) * groups + column);
    Group plain = {};
    for (int w = 0; w < 4; w++) {
        const Word real = group.word[w] & first_cells(width - column * GROUP, w);
        for (int p = 0; p < 4; p++) plain.word[p] |= spread(real >> 8 * p) << w;
    }
    store(packed + index, plain);
}

// `across` by `down` blocks of block x block cells, from block (x, y).
extern "C" __global__ void count_blocks(
    const uint4* cells, Word* counts, Index width, int groups, int height,
    int block, Index x, int y, int across, int down)
{
    const Index index = thread_index();
    if (index >= (Index)across * down) return;
    const Index left = (x + index % across) * block, right = min(left + block, width);
    const Index top = (y + index / across) * block, bottom = min(top + block, (Index)height);
    Word live = 0;
    for (Index column = left / GROUP; column * GROUP < right; column++) {
        Group inside;
        for (int w = 0; w < 4; w++)
            inside.word[w] = first_cells(right - column * GROUP, w)
                & ~first_cells(left - column * GROUP, w);
        for (Index row = top; row < bottom; row++) {
            const Group group = load(cells + row * groups + column);
            for (int w = 0; w < 4; w++) live += __popc(group.word[w] & inside.word[w]);
        }
    }
    counts[index] = live;
}

// Fills the grid from `bytes`, one a cell, which is `width` by `height`.
extern "C" __global__ void write_bytes(
    uint4* cells, const unsigned char* bytes, Index width, int groups, int height)
{
    const Index index = thread_index();
    if (index >= (Index)groups * height) return;
    const Index left = index % groups * GROUP;
    const unsigned char* row = bytes + index / groups * width;
    Group group = {};
    for (int bit = 0; bit < 32; bit++)
        for (int w = 0; w < 4; w++)
            if (left + 4 * bit + w < width && row[left + 4 * bit + w]) group.word[w] |= 1u << bit;
    store(cells + index, group);
}

// `across` by `down` cells from (x, y), wrapping, one a byte. Threads take several if need be.
extern "C" __global__ void read_bytes(
    const Word* cells, unsigned char* bytes, Index width, int groups, int height,
    Index x, Index y, Index across, Index down)
{
    const Index threads = (Index)gridDim.x * blockDim.x;
    for (Index index = thread_index(); index < across * down; index += threads) {
        const Index cell = (x + index % across) % width, row = (y + index / across) % height;
        const Word word = cells[(row * groups + cell / GROUP) * 4 + cell % 4];
        bytes[index] = word >> (cell % GROUP / 4) & 1;
    }
}
