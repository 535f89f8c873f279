/* Library functions that end the process, or whose state would outlast a test. */

enum { MAX_STREAMS = 64 };

static struct {
    FILE *streams[MAX_STREAMS];
    struct birth births[MAX_STREAMS]; /* zero for those that the test opened */
    u32 marks[MAX_STREAMS];
    u32 stream_count;
    bool used_random, used_getopt;
} library;

#define WRAP_EXIT(name) \
    void __wrap_##name(int status) \
    { \
        if (!run.active) \
            syscall(SYS_exit_group, OWN_EXIT_STATUS); \
        fault(EXIT, CALLER, "exit", "called " #name "(%d)", status); \
    }
WRAP_EXIT(exit) WRAP_EXIT(_exit) WRAP_EXIT(_Exit) WRAP_EXIT(quick_exit)

void __wrap_abort(void)
{
    fault(CRASH, CALLER, "abort", "called abort()");
}

void __wrap___assert_fail(const char *test)
{
    fault(CRASH, CALLER, "assert", "assertion failed: %.200s", test);
}

int __wrap_atexit(void (*function)(void))
{
    (void)function;
    return 0;
}

#define RANDOM(type, name, parameter, argument) \
    type __real_##name(parameter); \
    type __wrap_##name(parameter) \
    { \
        library.used_random = true; \
        return __real_##name(argument); \
    }
RANDOM(int, rand, void, ) RANDOM(long, random, void, )
RANDOM(void, srand, unsigned seed, seed) RANDOM(void, srandom, unsigned seed, seed)

/* An earlier test may have ended amid its options. Only an `optind` of 0 makes getopt forget them. */
#define GETOPT(name) \
    WEAK int __real_##name(int, void *, void *, void *, void *); \
    int __wrap_##name(int count, void *words, void *letters, void *options, void *index) \
    { \
        optind = !library.used_getopt && optind == 1 ? 0 : optind; \
        library.used_getopt = true; \
        return __real_##name(count, words, letters, options, index); \
    }
GETOPT(getopt) GETOPT(__posix_getopt) GETOPT(getopt_long) GETOPT(getopt_long_only)

IN_WRAPPER FILE *tracked(FILE *stream)
{
    if (stream && library.stream_count == MAX_STREAMS)
        fault(CRASH, 0, "files", "kept opening files, past %d", MAX_STREAMS);
    if (stream) {
        library.births[library.stream_count] = run.active ? birth_here(0) : (struct birth){0};
        library.streams[library.stream_count++] = stream;
    }
    return stream;
}

FILE *__real_fdopen(int, const char *);

FILE *__wrap_fdopen(int descriptor, const char *mode)
{
    return tracked(__real_fdopen(descriptor, mode));
}

FILE *__wrap_tmpfile(void)
{
    return tracked(__real_fdopen(syscall(SYS_memfd_create, "stream", 0), "w+"));
}

static FILE **find_stream(const void *stream)
{
    for (u32 i = 0; i < library.stream_count; i++)
        if (library.streams[i] == stream)
            return &library.streams[i];
    return NULL;
}

static void forget_stream(FILE *stream, uintptr_t caller)
{
    FILE **place = find_stream(stream);
    if (stream == stdin || stream == stdout || stream == stderr)
        fault(BLOCKED, caller, "close", "closed a standard stream");
    if (place) {
        *place = library.streams[--library.stream_count];
        library.births[place - library.streams] = library.births[library.stream_count];
    }
}

#define A3C_OPENED tracked
#define A3C_CLOSING(stream) forget_stream(stream, CALLER)
#include "../support/a3c_stdio.c"

static void reset_library(void)
{
    while (library.stream_count)
        __real_fclose(library.streams[--library.stream_count]);
    if (library.used_random)
        __real_srandom(1);
    a3c_fail_call(NULL, 0);
    optind = 1;
    library.used_random = library.used_getopt = false;
}
