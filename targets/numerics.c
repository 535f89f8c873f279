/* Guards on floating-point numbers, and on integers near their limits. */
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum category { ZERO, SUBNORMAL, NORMAL, UNIT, INFINITE, NOT_A_NUMBER };

/* Classify a double by its two words. */
enum category categorise(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint32_t high = (uint32_t)(bits >> 32) & 0x7FFFFFFF, low = (uint32_t)bits;
    if (high >= 0x7FF00000)
        return high == 0x7FF00000 && low == 0 ? INFINITE : NOT_A_NUMBER;
    if (high < 0x00100000)
        return (high | low) == 0 ? ZERO : SUBNORMAL;
    if (high == 0x3FF00000 && low == 0)
        return UNIT;
    return NORMAL;
}

/* Round a sample between -1 and 1 to 16 bits, clipping what lies outside. */
int16_t to_pcm(float sample)
{
    if (sample != sample)
        return 0;
    if (sample >= 1.0f)
        return INT16_MAX;
    if (sample <= -1.0f)
        return INT16_MIN;
    return (int16_t)(sample * 32767.0f + (sample < 0 ? -0.5f : 0.5f));
}

/* Whether an LC circuit is tuned below (-1), to (0) or above (1) a band; 2 if it is no circuit. */
int tuning(double microhenries, double picofarads)
{
    if (!(microhenries > 0 && picofarads > 0))
        return 2;
    double product = microhenries * picofarads;
    if (product > 25329.0 && product < 25331.0)
        return 0;
    return product > 25330.0 ? -1 : 1;
}

/* A square root by Newton's method, or -1 outside its range. */
double newton_root(double x)
{
    if (!(x >= 0) || x > 1e12)
        return -1;
    double root = 1;
    for (int step = 0; step < 20; step++) {
        double next = (root + x / root) / 2;
        if (fabs(next - root) < 1e-9)
            break;
        root = next;
    }
    return root;
}

/* Addition that stops at the limits of the type. */
long saturating_add(long a, long b)
{
    if (b > 0 && a > LONG_MAX - b)
        return LONG_MAX;
    if (b < 0 && a < LONG_MIN - b)
        return LONG_MIN;
    return a + b;
}

/* Whether crates of 37 kg and 53 kg leave a 10-tonne lorry light (-1), full (0) or over (1). */
int lorry_load(uint16_t small, uint16_t large)
{
    long kilograms = 37L * small + 53L * large;
    if (kilograms == 10000)
        return 0;
    return kilograms < 10000 ? -1 : 1;
}
