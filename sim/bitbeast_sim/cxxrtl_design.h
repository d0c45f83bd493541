// A design that CXXRTL wrote, as the harness sees it.
#include "top.cc"

struct Design {
    cxxrtl_design::p_top top;

    void clock(unsigned rx) {
        // The design has rising edges only, so the falling one need not be simulated.
        top.p_rx.set(rx);
        top.prev_p_clk.set(false);
        top.p_clk.set(true);
        top.step();
    }
    unsigned tx() const { return top.p_tx.get<unsigned>(); }
    bool busy() const { return top.p_busy.get<bool>(); }
};
