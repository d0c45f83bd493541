// A netlist as tables, which gates.py writes, and a simulator that visits only what changed.
// CXXRTL would run a netlist more slowly, after minutes of compiling.
#include <array>
#include <cstdint>
#include <vector>

// A look-up table of nets, or else bit `table` of a word of `memory`. Gates are in an order in
// which each follows its inputs. `inputs` is where its `count` nets start in NETS.
struct Gate { int output, inputs, count, table, memory; };
struct Flop { int d, q; };
// `address`, `data` and `enables` are places in NETS.
struct Write { int memory, address, address_bits, data, enables, width; };
struct Memory { int first_word, words; };

#include "tables.h"

class Design {
    std::vector<uint8_t> value{std::begin(INITIAL), std::end(INITIAL)};
    std::vector<uint32_t> words{std::begin(WORDS), std::end(WORDS)};
    std::vector<uint64_t> stale = std::vector<uint64_t>(GATE_COUNT / 64 + 1);
    std::vector<int> toggled;

    void mark(int gate) { stale[gate / 64] |= uint64_t(1) << gate % 64; }

    void toggle(int net) {
        value[net] ^= 1;
        for (int at = FIRST_READER[net]; at < FIRST_READER[net + 1]; at++) mark(READERS[at]);
    }

    uint32_t gather(int first, int count) const {
        uint32_t word = 0;
        for (int bit = 0; bit < count; bit++) word |= uint32_t(value[NETS[first + bit]]) << bit;
        return word;
    }

    uint32_t &word(int memory, uint32_t address) {
        return words[MEMORIES[memory].first_word + address % MEMORIES[memory].words];
    }

    void settle() {
        for (size_t group = 0; group < stale.size(); group++)
            while (uint64_t bits = stale[group]) {
                stale[group] = bits & (bits - 1);
                const Gate &gate = GATES[group * 64 + __builtin_ctzll(bits)];
                const uint32_t in = gather(gate.inputs, gate.count);
                const uint32_t out = gate.memory < 0 ? gate.table >> in : word(gate.memory, in) >> gate.table;
                if ((out & 1) != value[gate.output]) toggle(gate.output);
            }
    }

public:
    Design() {
        for (int gate = 0; gate < GATE_COUNT; gate++) mark(gate);
        settle();
    }

    void clock(bool rx) {
        toggled.clear();
        for (const Flop &flop : FLOPS)
            if (value[flop.d] != value[flop.q]) toggled.push_back(flop.q);
        for (const Write &port : WRITES)
            if (const uint32_t mask = gather(port.enables, port.width)) {
                uint32_t &stored = word(port.memory, gather(port.address, port.address_bits));
                stored = (stored & ~mask) | (gather(port.data, port.width) & mask);
                toggled.push_back(FIRST_MEMORY_NET + port.memory);  // its readers watch this net
            }
        if (rx != value[RX]) toggled.push_back(RX);
        for (int net : toggled) toggle(net);
        settle();
    }
    bool tx() const { return value[TX]; }
    bool busy() const { return value[BUSY]; }
};
