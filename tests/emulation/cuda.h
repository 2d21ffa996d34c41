// Lets g++ compile the project's .cu files, and runs their kernels on the CPU.
//
// The 32 lanes of a warp are coroutines. Each runs until its next shuffle or vote, and none goes on
// before all have got there. Warps run one after another, in an order that varies by launch.

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct alignas(16) uint4 { unsigned x, y, z, w; };
struct Dimension { unsigned x; };
static Dimension threadIdx, blockIdx, blockDim, gridDim;

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
inline int min(int a, int b) { return a < b ? a : b; }
inline long long min(long long a, long long b) { return a < b ? a : b; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long long)high << 32 | low) << (by & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long long)high << 32 | low) >> (by & 31);
}
inline void atomicAdd(unsigned long long* at, unsigned long long amount) { *at += amount; }

namespace emulation {

template <int TABLE>
inline unsigned lop3(unsigned x, unsigned y, unsigned z) {
    unsigned result = 0;
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++)
        if (TABLE >> row & 1) result |= (row & 4 ? x : ~x) & (row & 2 ? y : ~y) & (row & 1 ? z : ~z);
    return result;
}

static struct Lane {
    jmp_buf resume;
    char stack[1 << 16];
    long meetings;
    bool finished;
} lanes[32];
static jmp_buf scheduler;
static int lane;
static unsigned offered[2][32];  // two sets, since a lane makes its next offer before the rest read
static std::function<void()> kernel;
static const char* failure;

__attribute__((noinline)) static void yield() {
    if (!_setjmp(lanes[lane].resume)) _longjmp(scheduler, 1);
}

static void lane_main() {
    for (;;) {
        yield();
        kernel();
        lanes[lane].finished = true;
    }
}

__attribute__((noinline)) static void resume() {
    if (!_setjmp(scheduler)) _longjmp(lanes[lane].resume, 1);
}

__attribute__((noinline)) static void start() {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {};
    context.uc_stack.ss_sp = lanes[lane].stack;
    context.uc_stack.ss_size = sizeof lanes[lane].stack;
    makecontext(&context, lane_main, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
}

static const unsigned* meet(unsigned mask, unsigned value) {
    if (mask != 0xffffffffu) failure = "only whole warps are emulated";
    unsigned* offers = offered[lanes[lane].meetings++ & 1];
    offers[lane] = value;
    yield();
    return offers;
}

static void run_warp(unsigned first_thread) {
    for (auto& each : lanes) each.meetings = 0, each.finished = false;
    for (int finished = 0; !finished;) {
        for (lane = 0; lane < 32; lane++) {
            threadIdx.x = first_thread + lane;
            resume();
            finished += lanes[lane].finished;
        }
        if (finished % 32) failure = "some lanes left while others waited at a shuffle or vote";
    }
}

template <class... Parameters, size_t... I>
void call(void (*function)(Parameters...), void** arguments, std::index_sequence<I...>) {
    function(*static_cast<Parameters*>(arguments[I])...);
}

template <class... Parameters>
const char* launch(void (*function)(Parameters...), unsigned blocks, unsigned threads, void** arguments) {
    static unsigned launches;
    static bool started;
    if (!std::exchange(started, true))
        for (lane = 0; lane < 32; lane++) start();
    kernel = [=] { call(function, arguments, std::index_sequence_for<Parameters...>{}); };
    gridDim.x = blocks, blockDim.x = threads, failure = nullptr;
    const bool backwards = ++launches % 3 == 0;
    for (unsigned block = 0; block < blocks && !failure; block++) {
        blockIdx.x = backwards ? blocks - 1 - block : block;
        for (unsigned first = 0; first < threads && !failure; first += 32) run_warp(first);
    }
    started = !failure;
    return failure;
}

}  // namespace emulation

inline unsigned __shfl_up_sync(unsigned mask, unsigned value, int by) {
    const unsigned* offers = emulation::meet(mask, value);
    return emulation::lane >= by ? offers[emulation::lane - by] : value;
}
inline unsigned __shfl_down_sync(unsigned mask, unsigned value, int by) {
    const unsigned* offers = emulation::meet(mask, value);
    return emulation::lane + by < 32 ? offers[emulation::lane + by] : value;
}
inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const unsigned* offers = emulation::meet(mask, vote);
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++) votes |= offers[lane] << lane;
    return votes;
}

// The only inline assembly is lop3.b32. A test of the compiled code checks its operand order.
#define asm(...) result = emulation::lop3<TABLE>(x, y, z)
