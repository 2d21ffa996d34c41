// How the CUDA back end lays out its cells. The host puts this text before each of the others.
//
// A row is `groups` uint4s of 128 cells. Cell i of a group is bit i / 4 of word i % 4, so a cell's
// neighbour is at the same bit of the next word, and only one word in four needs a shift.
//
// The last group is followed by the first. Unless the width is a multiple of 128, padding lies
// between them, and its ends repeat the cells across the seam:
//
//   0 ... width - 1 | the first MARGIN cells, anything, the last MARGIN cells |
//
// Tiles divide the groups evenly into `strips`, and the rows evenly into `levels`.

typedef unsigned int Word;
typedef long long Index;

constexpr int LANES = 32;
constexpr Word ALL_LANES = 0xffffffffu;
constexpr int GROUP = 128;
constexpr int MARGIN = 8;

// A tile's flags. A change sets both, counting clears the first, and the host clears the second.
constexpr unsigned char UNCOUNTED = 1, UNREPORTED = 2;

struct Group {
    Word word[4];
};

__device__ __forceinline__ Group load(const uint4* at) {
    const uint4 value = *at;
    return {{value.x, value.y, value.z, value.w}};
}

__device__ __forceinline__ void store(uint4* at, const Group& group) {
    *at = make_uint4(group.word[0], group.word[1], group.word[2], group.word[3]);
}

__device__ __forceinline__ Index thread_index() {
    return (Index)blockIdx.x * blockDim.x + threadIdx.x;
}

// Where part `index` starts when `length` is divided evenly into `parts`.
__device__ __forceinline__ int edge(int index, int length, int parts) {
    return (int)((unsigned long long)index * (unsigned)length / (unsigned)parts);
}

__device__ __forceinline__ int wrap(int index, int length) {
    index %= length;
    return index < 0 ? index + length : index;
}

// The bits of one word that hold the first `cells` cells of its group. Any `cells` will do.
__device__ __forceinline__ Word first_cells(Index cells, int word) {
    if (cells <= 0) return 0;
    if (cells >= GROUP) return ~0u;
    return (Word)((1ull << ((cells + 3 - word) / 4)) - 1);
}
