// A double's sign and exponent, through its high dword. Only one of an EU's two pipes takes 64-bit
// operands, so such work runs beside the arithmetic.
#pragma once
#include "gen.h"

#define SIGN 0x80000000u
// The high dword of 2^n.
#define WORD_OF_POWER(n) ((uint)((n) + 1023) << 20)
#define INFINITE_WORD WORD_OF_POWER(1024)

HELPER uint low_word(double x) { return as_uint2(x).x; }
HELPER uint high_word(double x) { return as_uint2(x).y; }
HELPER uint size_word(double x) { return high_word(x) & ~SIGN; }
HELPER double from_words(uint high, uint low) { return as_double((uint2)(low, high)); }
HELPER double with_high_word(double x, uint high) { return from_words(high, low_word(x)); }

// Takes the sign from the top bit of `sign`.
HELPER double flipped(double x, uint sign) {
  return with_high_word(x, high_word(x) ^ (sign & SIGN));
}

// For an x that has that sign already, or is a zero.
HELPER double signed_like(double x, double model) {
  return with_high_word(x, high_word(x) | (high_word(model) & SIGN));
}

// Whether a word is that of a positive number from 2^least up to 2^beyond.
HELPER bool is_between_powers(uint word, int least, int beyond) {
  return word - WORD_OF_POWER(least) < WORD_OF_POWER(beyond) - WORD_OF_POWER(least);
}
