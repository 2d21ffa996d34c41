// Advances the awake tiles by GENERATIONS without touching memory in between.
//
//   lane     0    1  ...  30   31      one group of 128 cells each
//          halo | kept cells | halo
//
// A warp takes a job, which is up to `span` tiles above one another, and walks down it. Row y
// enters stage 0 of a pipeline held in registers; stage s then gives generation s + 1 of row
// y - s - 1. Side neighbours come by shuffle, so there is no shared memory and no barrier.
//
// A tile is awake if due[tile] >= pass. A job that changes stores pass + 1 for the tiles that the
// change can reach, so nothing is ever cleared. A warp that sees such a store early computes a
// quiet tile for nothing, which is harmless.
//
// The host defines GENERATIONS, and the rule as SUMMARY, SUMMARISE and COMBINE.

static_assert(GENERATIONS <= MARGIN, "the seam would be out of date before the pass ends");

// Rows in flight from memory. It is also the unrolling, and with 3 the pipeline needs no moves.
constexpr int AHEAD = 3;

// Written as plain C, the same gates compile to a third more instructions.
template <int TABLE>
__device__ __forceinline__ Word lop3(Word x, Word y, Word z) {
    Word result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(x), "r"(y), "r"(z), "n"(TABLE));
    return result;
}

// What the rule needs to know about one word of one row.
struct Summary {
    Word value[SUMMARY];
};

__device__ __forceinline__ Summary summarise(Word left, Word centre, Word right) {
    SUMMARISE
}

__device__ __forceinline__ Word combine(const Summary& a, const Summary& b, const Summary& c) {
    COMBINE
}

struct Stage {
    Summary above[4], here[4];

    // Takes a row, and returns the next generation of the row before it.
    __device__ __forceinline__ Group push(const Group& row) {
        const Word west = __shfl_up_sync(ALL_LANES, row.word[3], 1);
        const Word east = __shfl_down_sync(ALL_LANES, row.word[0], 1);
        const Word words[6] = {
            __funnelshift_l(west, row.word[3], 1),
            row.word[0], row.word[1], row.word[2], row.word[3],
            __funnelshift_r(row.word[0], east, 1),
        };
        Group result;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const Summary below = summarise(words[i], words[i + 1], words[i + 2]);
            result.word[i] = combine(above[i], here[i], below);
            above[i] = here[i];
            here[i] = below;
        }
        return result;
    }
};

// Advances one column of groups from row `top`, and returns the cells that differ in any row.
__device__ __forceinline__ Group advance(
    const uint4* __restrict__ source, uint4* __restrict__ target,
    int groups, int height, int top, int rows, bool kept)
{
    int y = wrap(top - GENERATIONS, height);
    auto next_row = [&]() {
        const Group row = load(source + (Index)y * groups);
        y = y + 1 == height ? 0 : y + 1;
        return row;
    };
    Group ahead[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; i++) ahead[i] = next_row();

    Stage stages[GENERATIONS] = {};
    Group changes = {};
    const unsigned stored = kept ? rows : 0;
    // The first 2 * GENERATIONS rows only fill the pipeline.
#pragma unroll 1
    for (int done = -2 * GENERATIONS; done < rows; done += AHEAD) {
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            const bool valid = (unsigned)(done + i) < stored;
            const Index at = (Index)(top + done + i) * groups;
            Group row = ahead[i], before;
            ahead[i] = next_row();
            if (valid) before = load(source + at);
#pragma unroll
            for (int s = 0; s < GENERATIONS; s++) row = stages[s].push(row);
            if (valid) {
                store(target + at, row);
#pragma unroll
                for (int w = 0; w < 4; w++) changes.word[w] |= row.word[w] ^ before.word[w];
            }
        }
    }
    return changes;
}

// Lane l of warp w looks at job w + l * warps, so a launch needs a warp for every 32 jobs. A warp
// for each job balances a busy grid best; fewer get past the sleeping tiles sooner.
//
// A block is one warp, which lets the compiler see that the lanes never part ways. Without the 1
// in the launch bounds, it would save registers by spilling.
extern "C" __global__ void __launch_bounds__(LANES, 1) step(
    const uint4* __restrict__ source, uint4* __restrict__ target,
    Index* due, unsigned char* flags, unsigned long long* updates,
    Index width, int groups, int height, int strips, int levels, int span, Index pass)
{
    const int lane = threadIdx.x, warp = blockIdx.x, warps = gridDim.x;

    bool awake = false;
    const Index watched = warp + (Index)lane * warps;
    if (watched < strips * ((levels + span - 1) / span)) {
        const int strip = (int)watched % strips, first = (int)watched / strips * span;
        for (int level = first; level < min(first + span, levels); level++)
            awake |= due[level * strips + strip] >= pass;
    }

    for (Word todo = __ballot_sync(ALL_LANES, awake); todo; todo &= todo - 1) {
        const int job = warp + (__ffs(todo) - 1) * warps;
        const int strip = job % strips, first = job / strips * span;
        const int last = min(first + span, levels);
        const int top = edge(first, height, levels), rows = edge(last, height, levels) - top;
        const int left = edge(strip, groups, strips);
        const int lanes_kept = edge(strip + 1, groups, strips) - left;
        const int column = wrap(left - 1 + min(lane, lanes_kept + 1), groups);

        const Group changes = advance(
            source + column, target + column, groups, height, top, rows,
            lane >= 1 && lane <= lanes_kept);

        if (lane == 0) {
            const Index cells = min(width - (Index)left * GROUP, (Index)lanes_kept * GROUP);
            atomicAdd(updates, (unsigned long long)(cells * rows * GENERATIONS));
        }
        Word changed = 0;
#pragma unroll
        for (int w = 0; w < 4; w++)
            changed |= changes.word[w] & first_cells(width - (Index)column * GROUP, w);
        const Word lanes_changed = __ballot_sync(ALL_LANES, changed != 0);
        if (!lanes_changed) continue;

        // The last group may be all padding, so the east border is two lanes wide.
        const bool west = lanes_changed & 2, east = lanes_changed >> (lanes_kept - 1);
        for (int level = first - 1 + lane; level <= last; level += LANES) {
            const int row = wrap(level, levels) * strips;
            due[row + strip] = pass + 1;
            if (west) due[row + wrap(strip - 1, strips)] = pass + 1;
            if (east) due[row + wrap(strip + 1, strips)] = pass + 1;
            if (level >= first && level < last) flags[row + strip] = UNCOUNTED | UNREPORTED;
        }
    }
}
