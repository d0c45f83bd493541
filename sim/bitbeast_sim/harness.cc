// Drives a design through its UART pins, or past its UART, one clock at a time.

// This macro and the operators below are all that it would need libc++ to be linked for.
#define _LIBCPP_VERBOSE_ABORT(...) __builtin_trap()

#include "design.h"

#include <cstdint>
#include <cstdlib>
#include <vector>

void *operator new(size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory) abort();
    return memory;
}
void *operator new[](size_t size) { return operator new(size); }
void operator delete(void *memory) noexcept { free(memory); }
void operator delete[](void *memory) noexcept { free(memory); }
void operator delete(void *memory, size_t) noexcept { free(memory); }
void operator delete[](void *memory, size_t) noexcept { free(memory); }

namespace {

// Clocks of silence after which a design that is not busy has nothing more to say.
constexpr int QUIET = 8;
// As in bitbeast_hdl.uart: with this divisor the pins carry whole bytes, marked by VALID.
constexpr int BYPASS = 0;
constexpr unsigned VALID = 0x100;

struct Board {
    Design design;
    int divisor, bit = -1, timer = 0, quiet = 0;
    unsigned byte = 0;
    std::vector<uint8_t> heard;

    void send(uint8_t sent) {
        if (divisor == BYPASS) return clock(VALID | sent);
        for (int at = 0, word = 0x200 | sent << 1; at < 10; at++)
            for (int held = 0; held < divisor; held++) clock(word >> at & 1);
    }

    void rest() { clock(divisor == BYPASS ? 0 : 1); }

    void clock(unsigned rx) {
        design.clock(rx);
        const unsigned tx = design.tx();
        if (divisor != BYPASS) listen(tx);
        else if (tx & VALID) heard.push_back(uint8_t(tx));
        quiet = design.busy() || bit >= 0 ? 0 : quiet + 1;
    }

    void listen(bool tx) {
        if (bit < 0) {
            if (!tx) bit = 0, byte = 0, timer = divisor + divisor / 2;
        } else if (--timer == 0) {
            timer = divisor;
            if (bit < 8) {
                byte |= unsigned(tx) << bit++;
            } else {
                if (tx) heard.push_back(uint8_t(byte));
                bit = -1;
            }
        }
    }
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Board *board_new() { return new Board; }

void board_free(Board *board) { delete board; }

// Sends the bytes back to back, then runs until the design is idle or `patience` clocks are up.
// A bit takes `divisor` clocks each way. Returns whether the design is idle.
int board_run(Board *board, int divisor, const uint8_t *bytes, int count, int patience) {
    board->divisor = divisor;
    board->heard.clear();
    for (int i = 0; i < count; i++) board->send(bytes[i]);
    for (board->quiet = 0; board->quiet < QUIET && patience--;) board->rest();
    return board->quiet >= QUIET;
}

int board_heard(Board *board, const uint8_t **bytes) {
    *bytes = board->heard.data();
    return int(board->heard.size());
}
}
#pragma GCC visibility pop
