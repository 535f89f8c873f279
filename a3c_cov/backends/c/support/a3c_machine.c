/* The machine as the code under test sees it, which is the same wherever the tests run.
   a3c_test.c includes this file. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* On Linux, that `folder` leads to the working folder of whichever process uses it. */
#define DEFAULT_MACHINE \
    {1700000000, 0, 4242, 1000, 4, 1, "host.invalid", "x86_64", "/proc/self/cwd"}

static struct machine {
    long long clock, is_clock_set, process_id, user_id, cores;
    unsigned long long random_state;
    const char *host, *processor, *folder;
} machine = DEFAULT_MACHINE;

void a3c_set_clock(long long seconds)
{
    if (!machine.is_clock_set || seconds > machine.clock)
        machine.clock = seconds;
    machine.is_clock_set = 1;
}

void a3c_set_process_id(long long id)
{
    machine.process_id = id;
}

void a3c_set_user_id(long long id)
{
    machine.user_id = id;
}

void a3c_set_cores(long long count)
{
    machine.cores = count;
}

/* The linker's --wrap option puts these in the place of the C library's clocks. Each reading is a
   second later than the last, so that a loop which waits for a time comes to an end. */

#define CLOCK_FUNCTION(result, name, parameters) \
    result __wrap_##name parameters; \
    __attribute__((used)) result __wrap_##name parameters

CLOCK_FUNCTION(time_t, time, (time_t *result))
{
    time_t now = (time_t)machine.clock++;
    return result ? *result = now : now;
}

CLOCK_FUNCTION(clock_t, clock, (void))
{
    return (clock_t)(machine.clock++ * 1000);
}

CLOCK_FUNCTION(int, clock_gettime, (clockid_t which, struct timespec *result))
{
    (void)which;
    result->tv_sec = __wrap_time(NULL), result->tv_nsec = 0;
    return 0;
}

CLOCK_FUNCTION(int, timespec_get, (struct timespec *result, int base))
{
    result->tv_sec = __wrap_time(NULL), result->tv_nsec = 0;
    return base;
}

CLOCK_FUNCTION(int, gettimeofday, (struct timeval *result, void *zone))
{
    (void)zone;
    if (result)
        result->tv_sec = __wrap_time(NULL), result->tv_usec = 0;
    return 0;
}

/* glibc's perror duplicates the descriptor of stderr, which the search blocks. This one only prints. */
__attribute__((weak)) void perror(const char *prefix)
{
    int error = errno;
    prefix = prefix ? prefix : "";
    fprintf(stderr, "%s%s%s\n", prefix, *prefix ? ": " : "", strerror(error));
    errno = error;
}

/* The machine has no system log, which would take a socket. Messages to it are dropped. */

#define LOG_FUNCTION(name, parameters, uses) \
    void name parameters; \
    __attribute__((weak)) void name parameters { uses; }

LOG_FUNCTION(openlog, (const char *a, int b, int c), ((void)a, (void)b, (void)c))
LOG_FUNCTION(syslog, (int a, const char *b, ...), ((void)a, (void)b))
LOG_FUNCTION(vsyslog, (int a, const char *b, va_list c), ((void)a, (void)b, (void)c))
LOG_FUNCTION(__syslog_chk, (int a, int b, const char *c, ...), ((void)a, (void)b, (void)c))
LOG_FUNCTION(__vsyslog_chk, (int a, int b, const char *c, va_list d),
             ((void)a, (void)b, (void)c, (void)d))

/* Make a file and the folders above it, and tell whether that worked. */
static int make_file(const char *path, const void *contents, size_t size)
{
    char folder[256];
    for (size_t i = 0; path[i] && i < sizeof folder; folder[i] = path[i], i++)
        if (i && path[i] == '/')
            folder[i] = 0, mkdirat(AT_FDCWD, folder, 0777);
    int file = openat(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    int worked = file >= 0 && pwrite(file, contents, size, 0) == (ssize_t)size;
    if (file >= 0)
        fclose(fdopen(file, "w")); /* the code under test may have its own close() */
    return worked;
}

/* HOME and TMPDIR are relative, so that no result holds a temporary name. */
static char *default_variables[] = {
    (char[]){"HOME=."}, (char[]){"TMPDIR=."}, (char[]){"TZ=UTC0"}, (char[]){"LC_ALL=C"}, NULL,
};
extern char **environ;
