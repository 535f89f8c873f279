/* Small functions that keep any search busy: no square leaves 2 or 3 when it is divided by 4. */
#include <string.h>

int square(unsigned a, unsigned b)
{
    if (a > b && (a - b) * (a - b) % 4 == 2)
        return 1;
    return 0;
}

int length(const char *text, unsigned extra)
{
    size_t size = strlen(text) + extra;
    if (text[0] == '#' && size * size % 4 == 3)
        return 1;
    return 0;
}
