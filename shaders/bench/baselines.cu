// Two baselines, each one generation of Life a launch on a square torus, with a thread an element.

extern "C" __global__ void step_bytes(const unsigned char* source, unsigned char* target, int side)
{
    const Index index = thread_index();
    if (index >= (Index)side * side) return;
    const int x = (int)(index % side), y = (int)(index / side);
    const int left = x ? x - 1 : side - 1, right = x + 1 < side ? x + 1 : 0;
    const int rows[3] = {y ? y - 1 : side - 1, y, y + 1 < side ? y + 1 : 0};
    int total = 0;
    for (int i = 0; i < 3; i++) {
        const unsigned char* row = source + (Index)rows[i] * side;
        total += row[left] + row[x] + row[right];
    }
    target[index] = total == 3 || (total == 4 && source[index]);
}

// Plain words of 32 cells. The side is a multiple of 32.
extern "C" __global__ void step_bits(const Word* source, Word* target, int side)
{
    const unsigned words = side / 32, index = (unsigned)thread_index();
    if (index >= words * side) return;
    const unsigned x = index % words, y = index / words;
    const unsigned west = x ? x - 1 : words - 1, east = x + 1 < words ? x + 1 : 0;
    const unsigned rows[3] = {y ? y - 1 : side - 1, y, y + 1 < (unsigned)side ? y + 1 : 0};
    Word ones[3], twos[3];
    for (int i = 0; i < 3; i++) {
        const Word* row = source + rows[i] * words;
        const Word left = __funnelshift_l(row[west], row[x], 1);
        const Word right = __funnelshift_r(row[x], row[east], 1);
        ones[i] = left ^ row[x] ^ right;
        twos[i] = (left & right) | (row[x] & (left ^ right));
    }
    const Word one = ones[0] ^ ones[1] ^ ones[2];
    const Word carried = (ones[0] & ones[1]) | (ones[2] & (ones[0] ^ ones[1]));
    const Word pair = twos[0] ^ twos[1] ^ twos[2];
    const Word two = pair ^ carried;
    const Word four = ((twos[0] & twos[1]) | (twos[2] & (twos[0] ^ twos[1]))) ^ (pair & carried);
    target[index] = (one & two & ~four) | (source[index] & ~one & ~two & four);
}
