/* Get out of the target when it goes wrong, and say how it did, without losing this process. */
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#elif defined(__aarch64__)
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#else
#error "C targets can be run on x86-64 and AArch64 only"
#endif

enum { TICK_MICROSECONDS = 10000, SIGNAL_STACK_BYTES = 1 << 18, STACK_MARGIN = 4096 };

static jmp_buf way_out;
static void (*plain_jump)(jmp_buf, int);
/* The deepest part of the stack that the target was using when it was left. */
static uintptr_t stack_at_exit;

/* The target's latest call of the C library, and how far the run had got then. */
static struct {
    uintptr_t pc;
    u64 path;
} library_call;

void __a3c_calling(void)
{
    library_call.pc = CALLER, library_call.path = trail.path;
}

/* The first fault stands, except that any other outranks a waived one. */
static void note_fault(enum status status, uintptr_t pc, const char *kind, const char *format, ...)
{
    if (run.status > TOLERATED_UB || run.status == status)
        return;
    bool active = run.active;
    va_list arguments;
    run.active = false;
    va_start(arguments, format);
    vsnprintf(run.detail, sizeof run.detail, format, arguments);
    va_end(arguments);
    snprintf(run.kind, sizeof run.kind, "%s", kind);
    run.active = active, run.status = status, run.pc = in_program(pc) ? pc : 0;
    run.noted = run.circumstances, run.file = "";
    run.caller = library_call.path == trail.path ? library_call.pc : 0;
}

static _Noreturn void leave_target(void)
{
    if (!stack_at_exit)
        stack_at_exit = (uintptr_t)__builtin_frame_address(0);
    run.active = false;
    plain_jump(way_out, 1);
    __builtin_unreachable();
}

static _Noreturn void leave_from_signal(const ucontext_t *context)
{
    stack_at_exit = STACK_POINTER(context);
    leave_target();
}

/* The frames that were abandoned left their red zones behind. */
static void tidy_stack(uintptr_t top)
{
    if (stack_at_exit && stack_at_exit < top && top - stack_at_exit < 1ul << 30) {
        uintptr_t bottom = (stack_at_exit - STACK_MARGIN) & -64;
        unpoison((void *)bottom, top - bottom);
    } else if (stack_at_exit) {
        run.tainted = true;
    }
    stack_at_exit = 0;
}

static bool back_with_memory(uintptr_t address); /* hardware.c */

static void on_crash(int signal_number, siginfo_t *info, void *raw)
{
    const ucontext_t *context = raw;
    uintptr_t pc = PROGRAM_COUNTER(context), address = (uintptr_t)info->si_addr;
    if (signal_number == SIGSEGV && back_with_memory(address))
        return;
    if (!run.active)
        syscall(SYS_exit_group, OWN_EXIT_STATUS);
    bool is_trap = signal_number == SIGILL || signal_number == SIGTRAP;
    if (signal_number == SIGSEGV && address - (STACK_POINTER(context) - 65536) < 1 << 24)
        note_fault(CRASH, 0, "stack", "stack overflow");
    else if (signal_number == SIGSEGV)
        note_fault(CRASH, pc + 1, "SIGSEGV", "segmentation fault%s",
                   info->si_code != SI_KERNEL && address < 4096 ? " on a null pointer" : "");
    else
        note_fault(CRASH, pc + 1, is_trap && in_program(pc) ? "trap" : "signal", "ended by signal %d (%s)",
                   signal_number, strsignal(signal_number));
    leave_from_signal(context);
}

/* Of all runs together. */
static volatile u32 ticks_passed;

/* For loops that pass no probe. The target may be anywhere, so the process is given up. */
static void on_tick(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info;
    ticks_passed++;
    if (run.active && ++run.ticks > run.tick_limit) {
        note_fault(HANG, 0, "hang", "did not return within %.1f s of processor time",
                   run.tick_limit * (TICK_MICROSECONDS / 1e6));
        run.tainted = true;
        leave_from_signal(context);
    }
}

static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    action.sa_sigaction = handler;
    sigaction(number, &action, NULL);
}

static void catch_faults(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGXFSZ};
    stack_t stack = {.ss_sp = __real_calloc(1, SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    sigaltstack(&stack, NULL);
    for (u32 i = 0; i < COUNT(crashes); i++)
        catch_signal(crashes[i], on_crash);
    catch_signal(SIGPROF, on_tick);
    struct itimerval period = {{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}};
    setitimer(ITIMER_PROF, &period, NULL);
}

/* AddressSanitizer. Its own reports take milliseconds and end the process, so the linker sends
   the checks that fail here, where they get the same names. */

const char *__asan_default_options(void)
{
    return "halt_on_error=0:suppress_equal_pcs=0:symbolize=0:print_legend=0:print_summary=0:"
           "detect_leaks=0:detect_stack_use_after_return=0:malloc_context_size=0:handle_segv=0:"
           "handle_sigbus=0:handle_sigfpe=0:handle_abort=0:use_sigaltstack=0:exitcode=113:"
           "allocator_may_return_null=1:quarantine_size_mb=4:detect_odr_violation=0:"
           "fast_unwind_on_fatal=1:verify_asan_link_order=0:max_allocation_size_mb=1024";
}

static const char *name_of_error(const u8 *address)
{
    WEAK void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
    size_t scale, offset;
    if (in_program((uintptr_t)address))
        return "global-buffer-overflow";
    if ((uintptr_t)address - (uintptr_t)__builtin_frame_address(0) > 1 << 30)
        return "heap-buffer-overflow";
    __asan_get_shadow_mapping(&scale, &offset);
    u8 shadow = *(u8 *)(((uintptr_t)address >> scale) + offset);
    return shadow == 0xf8 ? "stack-use-after-scope" : "stack-buffer-overflow";
}

/* Tell whether a block is no string only because a stub left it as it was. */
static bool lacks_text_from_stub(const struct block *block)
{
    if (!block->lent || block->filled || block->freed)
        return false;
    for (u64 i = 0; i < block->size; i++)
        if (!block->start[i])
            return false;
    return true;
}

static void note_access(const u8 *address, size_t size, bool write, uintptr_t pc)
{
    const struct block *block = block_at(address);
    const char *access = write ? "WRITE" : "READ";
    if (!block) {
        const char *name = name_of_error(address);
        note_fault(UNDEFINED, pc, name, "AddressSanitizer: %s: %s of size %zu", name, access, size);
        return;
    }
    run.synthetic |= block->origin == GUESSED && !block->freed;
    run.synthetic |= !write && lacks_text_from_stub(block);
    if (block->freed)
        note_stale_use(block);
    const char *name = block->freed ? "heap-use-after-free"
                       : block->origin == ALLOCATED ? "heap-buffer-overflow" : "buffer-overflow";
    note_fault(UNDEFINED, pc, name, "AddressSanitizer: %s: %s of size %zu at offset %td of %s %llu bytes",
               name, access, size, address - block->start,
               block->origin == ALLOCATED ? "a block of" : "an argument of",
               (unsigned long long)block->size);
}

#define ACCESS(suffix, size, ...) \
    void __wrap___asan_report_load##suffix(const u8 *address, ##__VA_ARGS__) \
    { \
        note_access(address, size, false, CALLER); \
        leave_target(); \
    } \
    void __wrap___asan_report_store##suffix(const u8 *address, ##__VA_ARGS__) \
    { \
        note_access(address, size, true, CALLER); \
        leave_target(); \
    }
ACCESS(1, 1) ACCESS(2, 2) ACCESS(4, 4) ACCESS(8, 8) ACCESS(16, 16) ACCESS(_n, size, size_t size)

/* Called for an error inside a library function, which then goes on with the access. */
void __asan_on_error(void)
{
    WEAK void *__asan_get_report_address(void);
    WEAK int __asan_get_report_access_type(void);
    WEAK size_t __asan_get_report_access_size(void);
    WEAK const char *__asan_get_report_description(void);
    const u8 *address = __asan_get_report_address();
    bool write = __asan_get_report_access_type();
    if (in_heap(address))
        note_access(address, __asan_get_report_access_size(), write, 0);
    else
        note_fault(UNDEFINED, 0, __asan_get_report_description(), "AddressSanitizer: %s",
                   __asan_get_report_description());
    run.tainted |= write && !in_heap(address);
    run.step_limit = 0;
}

/* The commonest of those functions are checked first, so that the access never happens. */
static void check_range(const void *start, size_t size, bool write, uintptr_t pc)
{
    if (!run.active || !size)
        return;
    if (size > ARENA_BYTES)
        fault(UNDEFINED, pc, "size", "AddressSanitizer: %s of size %zd", write ? "WRITE" : "READ", size);
    if ((uintptr_t)start < 4096 || (uintptr_t)start >> 48)
        fault(CRASH, pc, "SIGSEGV", "segmentation fault");
    run.steps += size / 128;
    if (__asan_region_is_poisoned && __asan_region_is_poisoned((void *)start, size)) {
        note_access(start, size, write, pc);
        leave_target();
    }
}

#define COPY(name, may_overlap) \
    void *__wrap_##name(void *to, const void *from, size_t size) \
    { \
        check_range(from, size, false, CALLER); \
        check_range(to, size, true, CALLER); \
        if (!may_overlap && run.active && to != from && gap((i64)to, (i64)from, false) < size) \
            fault(UNDEFINED, CALLER, "overlap", "AddressSanitizer: memcpy-param-overlap"); \
        return plain_copy(to, from, size); \
    }
#define FILL(name) \
    void *__wrap_##name(void *to, int byte, size_t size) \
    { \
        check_range(to, size, true, CALLER); \
        return plain_fill(to, byte, size); \
    }
COPY(memcpy, false) COPY(__asan_memcpy, false) COPY(memmove, true) COPY(__asan_memmove, true)
FILL(memset) FILL(__asan_memset)

size_t __wrap_strlen(const char *text)
{
    if (!run.active)
        return strnlen(text, SIZE_MAX / 2);
    check_range(text, 1, false, CALLER);
    size_t length = plain_length(text, SIZE_MAX / 2);
    check_range(text, length + 1, false, CALLER);
    return length;
}

char *__wrap_strcpy(char *to, const char *from)
{
    size_t size = __wrap_strlen(from) + 1;
    check_range(to, size, true, CALLER);
    if (gap((i64)to, (i64)from, false) < size)
        fault(UNDEFINED, CALLER, "overlap", "AddressSanitizer: strcpy-param-overlap");
    return plain_copy(to, from, size);
}

char *__wrap_strcat(char *to, const char *from)
{
    __wrap_strcpy(to + __wrap_strlen(to), from);
    return to;
}

int __wrap_memcmp(const void *a, const void *b, size_t size)
{
    int __real_memcmp(const void *, const void *, size_t);
    check_range(a, size, false, CALLER);
    check_range(b, size, false, CALLER);
    return __real_memcmp(a, b, size);
}

/* These read no further than the first difference. */
#define COMPARE(name, fold) \
    int __wrap_##name(const char *a, const char *b, size_t most) \
    { \
        int __real_##name(const char *, const char *, size_t); \
        size_t size = 0; \
        while (size < most && fold(a[size]) == fold(b[size]) && a[size]) \
            size++; \
        check_range(a, MIN(size + 1, most), false, CALLER); \
        check_range(b, MIN(size + 1, most), false, CALLER); \
        return __real_##name(a, b, most); \
    }
COMPARE(strncmp, +) COMPARE(strncasecmp, tolower)
