/* The fixed half of a libFuzzer harness. With -DFUZZ_REPLAY it replays inputs for gcov instead.
 *
 * A harness made from signatures breaks preconditions all the time. Starting the fuzzer anew after
 * each crash or hang would spend its budget on start-up, so the input is rejected and it goes on.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ARENA = 4 << 20, MARGIN = 32, HEADER = 17, TEXT_SLACK = 256, TICK_MICROSECONDS = 4000 };
enum { PAGE = 4096, FENCE = 1 << 20, MAX_INPUT = 1 << 16 };

/* Generated: reads a function's number and its arguments from the input, and calls it. */
void fuzz_call(void);

static const uint8_t *input;
static size_t input_left;
static char *arena;
static size_t arena_used;

void fuzz_take(void *to, unsigned long size)
{
    size_t some = size < input_left ? size : input_left;
    memcpy(to, input, some);
    memset((char *)to + some, 0, size - some);
    input += some;
    input_left -= some;
}

unsigned fuzz_byte(void)
{
    return input_left ? (input_left--, *input++) : 0;
}

void *fuzz_room(unsigned long size)
{
    if (size > ARENA || arena_used + size + 3 * MARGIN > ARENA)
        return NULL;
    size_t step = (size + 15) / 16 * 16 + MARGIN;
    char *block = arena + arena_used + MARGIN;
    memset(block - MARGIN, 0, step + MARGIN);
    memcpy(block - MARGIN, &size, sizeof size);
    arena_used += step;
    return block;
}

void *fuzz_text(unsigned long *length)
{
    size_t wanted = fuzz_byte();
    *length = wanted < input_left ? wanted : input_left;
    void *text = fuzz_room(*length + TEXT_SLACK);
    fuzz_take(text, *length);
    return text;
}

void fuzz_header(void *text)
{
    for (size_t back = 1, size = fuzz_byte() % (HEADER + 1); back <= size; back++)
        *((char *)text - back) = (char)fuzz_byte();
}

void *fuzz_malloc(size_t size)
{
    return fuzz_room(size);
}

void *fuzz_calloc(size_t count, size_t size)
{
    return size && count > ARENA / size ? NULL : fuzz_room(count * size);
}

void *fuzz_realloc(void *old, size_t size)
{
    void *block = fuzz_room(size);
    if (block && old) {
        size_t had;
        memcpy(&had, (char *)old - MARGIN, sizeof had);
        memmove(block, old, had && had < size ? had : size);
    }
    return block;
}

void fuzz_free(void *block)
{
    (void)block;
}

void fuzz_assert_fail(void)
{
    __builtin_trap();
}

static void map_arena(void)
{
    char *all = mmap(NULL, ARENA + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena = all + FENCE;
    mprotect(arena, ARENA, PROT_READ | PROT_WRITE);
}

static void run_input(const uint8_t *data, size_t size)
{
    input = data;
    input_left = size;
    arena_used = PAGE;
    fuzz_call();
}

#ifdef FUZZ_REPLAY

/* Each input has a process of its own. Only one that returns writes its counters. */
int main(int count, char **paths)
{
    static uint8_t data[MAX_INPUT];
    map_arena();
    for (int i = 1; i < count; i++) {
        int file = open(paths[i], O_RDONLY);
        ssize_t size = read(file, data, sizeof data);
        close(file);
        if (size >= 0 && fork() == 0) {
            setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 200000}}, NULL);
            run_input(data, (size_t)size);
            exit(0);
        }
        wait(NULL);
    }
    return 0;
}

#else

/* The file `tally`, which the caller fills in and which outlives a restart. */
static volatile struct {
    uint64_t executions, microseconds, max_executions, max_microseconds;
} *tally;

static sigjmp_buf escape;
static volatile sig_atomic_t in_target;

static void on_fault(int number)
{
    if (in_target)
        siglongjmp(escape, 1);
    _exit(128 + number);
}

/* Keep the CPU time, and give up on an input that is still running at a second tick. */
static void on_tick(int number)
{
    static uint64_t last_execution, last_time;
    struct timespec now;
    (void)number;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    uint64_t time = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    tally->microseconds += time - last_time;
    last_time = time;
    if (in_target && last_execution == tally->executions && gettid() == getpid())
        siglongjmp(escape, 1);
    last_execution = tally->executions;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char spare_stack[1 << 16];
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = on_fault};
    struct timeval tick = {0, TICK_MICROSECONDS};
    (void)count, (void)arguments;
    map_arena();
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, open("tally", O_RDWR), 0);
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &action, NULL);
    action.sa_handler = on_tick;
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (tally->executions >= tally->max_executions || tally->microseconds >= tally->max_microseconds)
        _exit(0);
    tally->executions++;
    if (sigsetjmp(escape, 0)) {
        in_target = 0;
        return -1;
    }
    in_target = 1;
    run_input(data, size);
    in_target = 0;
    return 0;
}

#endif
