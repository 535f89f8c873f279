/* The tests' runner, for use in the sandbox. */
#define A3C_SECONDS 5
#include "a3c_test.c"

/* The C library's own ignores TMPDIR, and so would fail here though it works for the user. */
__attribute__((weak)) FILE *tmpfile(void)
{
    return temporary_file();
}

__attribute__((weak)) FILE *tmpfile64(void)
{
    return temporary_file();
}
