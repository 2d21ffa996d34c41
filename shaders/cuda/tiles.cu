// Keeps the tiles' records: who is awake, how many cells each holds, and the margins at the seam.

__device__ __forceinline__ void wake_around(
    Index* due, int strip, int level, int strips, int levels, Index pass)
{
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            due[wrap(level + down, levels) * strips + wrap(strip + across, strips)] = pass;
}

// One thread for each tile of a rectangle of tiles.
extern "C" __global__ void wake_written(
    Index* due, unsigned char* flags, int strips, int levels,
    int x, int y, int across, int down, Index pass)
{
    const Index index = thread_index();
    if (index >= (Index)across * down) return;
    const int strip = x + (int)(index % across), level = y + (int)(index / across);
    flags[level * strips + strip] = UNCOUNTED | UNREPORTED;
    wake_around(due, strip, level, strips, levels, pass);
}

// One thread for each tile.
extern "C" __global__ void wake_populated(
    Index* due, const Word* population, Word least, int strips, int levels, Index pass)
{
    const Index tile = thread_index();
    if (tile < (Index)strips * levels && population[tile] >= least)
        wake_around(due, (int)(tile % strips), (int)(tile / strips), strips, levels, pass);
}

// One warp for each tile, and a lane for each of its columns.
extern "C" __global__ void count_tiles(
    const uint4* cells, unsigned char* flags, Word* population,
    Index width, int groups, int height, int strips, int levels)
{
    const Index tile = thread_index() / LANES;
    if (tile >= (Index)strips * levels || !(flags[tile] & UNCOUNTED)) return;
    const int lane = threadIdx.x % LANES;
    const int strip = (int)(tile % strips), level = (int)(tile / strips);
    const int column = edge(strip, groups, strips) + lane;
    const int top = edge(level, height, levels), bottom = edge(level + 1, height, levels);

    Word live = 0;
    if (column < edge(strip + 1, groups, strips)) {
        Group real;
        for (int w = 0; w < 4; w++) real.word[w] = first_cells(width - (Index)column * GROUP, w);
        for (int y = top; y < bottom; y++) {
            const Group group = load(cells + (Index)y * groups + column);
            for (int w = 0; w < 4; w++) live += __popc(group.word[w] & real.word[w]);
        }
    }
    for (int distance = LANES / 2; distance; distance /= 2)
        live += __shfl_down_sync(ALL_LANES, live, distance);
    if (lane == 0) {
        population[tile] = live;
        flags[tile] = UNREPORTED;
    }
}

__device__ __forceinline__ void copy_cell(Word* row, Index from, Index to) {
    const Word alive = row[from / GROUP * 4 + from % 4] >> (from % GROUP / 4) & 1;
    Word& word = row[to / GROUP * 4 + to % 4];
    const int bit = (int)(to % GROUP / 4);
    word = (word & ~(1u << bit)) | alive << bit;
}

// One warp for each level, which it skips if the tiles on both sides of the seam are asleep.
extern "C" __global__ void refresh_margins(
    Word* cells, const Index* due,
    Index width, int groups, int height, int strips, int levels, Index pass)
{
    const Index index = thread_index() / LANES;
    if (index >= levels) return;
    const int level = (int)index, bottom = edge(level + 1, height, levels);
    if (due[level * strips] < pass && due[level * strips + strips - 1] < pass) return;
    for (int y = edge(level, height, levels) + threadIdx.x % LANES; y < bottom; y += LANES) {
        Word* row = cells + (Index)y * groups * 4;
        for (int i = 0; i < MARGIN; i++) {
            const Index repeated = i < width ? i : i % (int)width;
            copy_cell(row, repeated, width + i);
            copy_cell(row, width - 1 - repeated, (Index)groups * GROUP - 1 - i);
        }
    }
}
