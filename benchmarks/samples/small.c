/* A small file that can be covered in full. */
#include <stddef.h>
#include <string.h>

int grade(int score, int late)
{
    if (score < 0 || score > 100)
        return -1;
    if (late && score >= 10)
        score -= 10;
    return score >= 50;
}

int unit(const char *text)
{
    if (strncmp(text, "km", 2) == 0)
        return 1000;
    return strcmp(text, "m") == 0;
}

size_t rises(const int *values, size_t count)
{
    size_t found = 0;
    for (size_t index = 1; index < count; index++)
        if (values[index] > values[index - 1])
            found++;
    return found;
}
