/* Runs a controller's vectors on an AVR, and prints: wrong tick, most cycles of a step, stack bytes.
 * NAME is the controller's name, and the file that includes this has included its header. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

#define JOINED(a, b) a##b
#define OF(name, suffix) JOINED(name, suffix)
#define PAINT 0xA5

extern uint8_t __heap_start;
static volatile uint16_t overflows;
static uint32_t most_cycles;
static uint16_t stack_at_call;

ISR(TIMER1_OVF_vect) { overflows++; }

static void timed_step(OF(NAME, _state) *state, const uint16_t *readings, int16_t *commands) {
    stack_at_call = SP;
    overflows = TCNT1 = 0;
    TCCR1B = 1;
    OF(NAME, _step)(state, readings, commands);
    cli();
    const uint16_t low = TCNT1, late = (TIFR1 & 1 << TOV1) && low < 0x8000;
    TCCR1B = 0;
    const uint32_t cycles = (uint32_t)(overflows + late) << 16 | low;
    sei();
    if (cycles > most_cycles) most_cycles = cycles;
}

static void put(char letter) {
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = letter;
}

static void say(uint32_t number) {
    char text[11];
    put('#');
    for (const char *letter = ultoa(number, text, 10); *letter; letter++) put(*letter);
}

uint32_t OF(NAME, _test)(void);

int main(void) {
    uint8_t *lowest = &__heap_start;
    for (uint8_t *at = lowest; (uint16_t)at < SP - 8; at++) *(volatile uint8_t *)at = PAINT;
    UCSR0B = 1 << TXEN0;
    TIMSK1 = 1 << TOIE1;
    sei();
    const uint32_t wrong = OF(NAME, _test)();
    while (*lowest == PAINT) lowest++;
    say(wrong), say(most_cycles), say(stack_at_call - (uint16_t)lowest + 1), put('\n');
    cli();
    sleep_mode(); /* which ends the simulation */
}
