/* Answer the parent's requests. `runner.py` is the other end. */
#include <dlfcn.h>

enum command { SET_UP, BURST, TRACE, HOLD, PEEK, PEEK_STREAM };
/* How a burst's replacements are laid out: 8 bytes each, or after a list of their lengths. With
   `COUNTED`, each goes into the test after its length. */
enum packing { WORDS, RAW, COUNTED };

/* Most runs get the quick limits, so that slow ones do not eat the search's time. */
enum { QUICK_STEPS = 100000, QUICK_TICKS = 4, FULL_STEPS = 20000000, FULL_TICKS = 30 };
enum { BURST_STEPS = 2000000, STEPS_PER_FAULT = 2000 };
enum { REQUESTS = FIRST_OWN_DESCRIPTOR, REPLIES, MEMORY_FILE };

static struct buffer request, reply, variant;

static void transfer(long call, int descriptor, u8 *bytes, size_t length)
{
    while (length) {
        long done = a3c_own_call(descriptor, (long)bytes, length, 0, 0, call);
        if (done <= 0 && done != -EINTR)
            a3c_own_call(0, 0, 0, 0, 0, SYS_exit_group);
        if (done > 0)
            bytes += done, length -= done;
    }
}

static void set_up(const u8 *next)
{
    run.strict = take32(&next);
    site_count = take32(&next);
    sites = __real_calloc(site_count + 1, sizeof *sites);
    met.sites = __real_calloc(site_count + 1, sizeof *met.sites);
    met.switches = __real_calloc(site_count + 1, sizeof *met.switches);
    for (u32 i = 0; i < site_count; i++, next += sizeof sites->info)
        plain_copy(&sites[i].info, next, sizeof sites->info);
    for (u32 count = take32(&next); count; count--) {
        u8 *start = (u8 *)take64(&next);
        save_static(start, take64(&next));
    }
    memory = mmap(NULL, take64(&next), PROT_READ | PROT_WRITE, MAP_SHARED, MEMORY_FILE, 0);
    unsigned long *numbers = __real_calloc(__a3c_layout_size + 1, sizeof *numbers);
    __a3c_layout(numbers);
    open_heap();
    catch_faults();
    put32(&reply, watch_system_calls());
    put64(&reply, (uintptr_t)__executable_start);
    put64(&reply, (uintptr_t)_end);
    put(&reply, numbers, __a3c_layout_size * sizeof *numbers);
}

/* Run with the quick limits, and again in full if being cut short might have hidden something. */
static void run_with_patience(const u8 *instructions, u64 *spent)
{
    run_test(instructions, QUICK_STEPS, QUICK_TICKS, false);
    if (run.status != HANG || strcmp(run.kind, "hang"))
        return;
    u8 *retries = &memory->goals[2 * MAX(run.last_site, 0)].retries;
    if (run.tainted && !*retries) { /* one process cannot do both, so this one is believed */
        *retries = PATIENCE;
    } else if (run.tainted || *retries >= PATIENCE || (*retries && !looks_promising())) {
        run.invented = true;
    } else {
        *spent += run.steps;
        run_test(instructions, FULL_STEPS, FULL_TICKS, false);
        *retries += run.status == HANG ? COST_OF_HANG : !looks_promising();
    }
}

/* A run that only came nearer is dropped if later ones came nearer still. */
struct report {
    u32 variant;
    enum news news;
    size_t start, end;
};

static void put_reports(const struct buffer *traces, struct buffer *list, u32 best, u32 executed)
{
    const struct report *reports = (const void *)list->bytes;
    u32 count = list->length / sizeof *reports, kept = 0;
    bool holds_record[executed], any_nearer = false;
    plain_fill(holds_record, 0, executed);
    for (u32 i = 0; i < count; i++)
        any_nearer |= reports[i].news == NEARER;
    for (u32 goal = 0; any_nearer && goal < 2 * site_count; goal++) {
        if (memory->goals[goal].holder && memory->goals[goal].holder <= executed)
            holds_record[memory->goals[goal].holder - 1] = true;
        memory->goals[goal].holder = 0;
    }
    size_t place = open_list(&reply);
    for (const struct report *report = reports; report < reports + count; report++)
        if (report->news == LASTING || report->variant == best || holds_record[report->variant])
            put(&reply, traces->bytes + report->start, report->end - report->start), kept++;
    close_list(&reply, place, kept);
}

static void burst(const u8 *next)
{
    static struct buffer traces, reports;
    u32 focus_length = take32(&next), before = take32(&next), after = take32(&next);
    u32 count = take32(&next), packing = take32(&next), best = 0, executed = 0;
    const u8 *focus = next, *prefix = focus + 4 * focus_length, *suffix = prefix + before;
    const u8 *lengths = suffix + after, *values = lengths + (packing == WORDS ? 0 : 4 * count);
    struct score best_score = {0};
    u64 spent = 0;
    variant.length = traces.length = reports.length = 0;
    put(&variant, prefix, before);
    while (executed < count && spent < BURST_STEPS && !run.tainted) {
        u32 length = packing == WORDS ? 8 : take32(&lengths), index = memory->progress = executed++;
        variant.length = before;
        if (packing == COUNTED)
            put32(&variant, length);
        put(&variant, values, length);
        put(&variant, suffix, after);
        values += length;
        run_with_patience(variant.bytes, &spent);
        spent += run.steps + (run.status > WAIVED ? STEPS_PER_FAULT : 0);
        struct score score = score_run(focus, focus_length);
        struct report report = {index, judge_run(index + 1), traces.length, 0};
        if (!index || is_better(score, best_score))
            best = index, best_score = score;
        if (report.news || best == index) {
            put_trace(&traces, index);
            report.end = traces.length;
            put(&reports, &report, sizeof report);
        }
        if (focus_length && score.taken == focus_length && !score.tier)
            break;
    }
    put32(&reply, executed);
    put32(&reply, best);
    put64(&reply, spent);
    put_reports(&traces, &reports, best, executed);
}

static void trace(const u8 *next)
{
    u32 count = take32(&next), done = 0;
    size_t place = open_list(&reply);
    for (; done < count && !run.tainted; done++) {
        u32 length = take32(&next);
        memory->progress = done;
        run_test(next, FULL_STEPS, FULL_TICKS, false);
        put_trace(&reply, done);
        next += length;
    }
    close_list(&reply, place, done);
}

/* Run one test and describe what it left in memory, for the parent to look at. */
static void hold(const u8 *next)
{
    run.varied = take32(&next);
    bool stop_before_last = take32(&next);
    run_test(next, FULL_STEPS, FULL_TICKS, stop_before_last);
    run.varied = false;
    put_trace(&reply, 0);
    put32(&reply, run.used_files);
    put32(&reply, MIN(run.calls + stop_before_last, MAX_CALLS));
    for (u32 i = 0; i < MIN(run.calls + stop_before_last, MAX_CALLS); i++)
        put64(&reply, (uintptr_t)test.frames[i]), put64(&reply, test.failures[i]);
    put32(&reply, heap.count);
    put(&reply, heap.blocks, heap.count * sizeof *heap.blocks);
    put32(&reply, test.object_count);
    for (const struct object *each = test.objects; each < test.objects + test.object_count; each++) {
        put64(&reply, (uintptr_t)each->pointer);
        put(&reply, (u32[]){each->kind, each->call, each->effect, is_alive(each)}, 16);
    }
    put32(&reply, test.use_count);
    put(&reply, test.uses, test.use_count * sizeof *test.uses);
}

/* The kernel does the reading, so that a bad address is an error and not a crash. */
static void peek(const u8 *next)
{
    u64 address = take64(&next), size = take64(&next);
    long done = a3c_own_call(MEMORY_FILE, address, MIN(size, PEEK_BYTES), 0, 0, SYS_pwrite64);
    put(&reply, memory->peeked, MAX(done, 0));
}

static void peek_stream(const u8 *next)
{
    FILE **stream = find_stream((void *)take64(&next));
    put32(&reply, stream != NULL);
    if (stream && fflush(*stream) == 0) {
        long done = pread(fileno(*stream), memory->peeked, PEEK_BYTES, 0);
        put(&reply, memory->peeked, MAX(done, 0));
    }
}

/* This runs before the target's own constructors, which may already copy memory. */
static __attribute__((constructor(101))) void find_plain_functions(void)
{
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    plain_copy = dlsym(libc ? libc : RTLD_NEXT, "memmove");
    plain_fill = dlsym(libc ? libc : RTLD_NEXT, "memset");
    plain_jump = dlsym(libc ? libc : RTLD_NEXT, "_longjmp");
}

int __wrap_main(int count, char **arguments)
{
    static void (*const handlers[])(const u8 *) = {set_up, burst, trace, hold, peek, peek_stream};
    static const int places[] = {MEMORY_FILE, REQUESTS, REPLIES};
    int copies[COUNT(places)];
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        copies[i] = fcntl(atoi(arguments[i + 1]), F_DUPFD, MEMORY_FILE + 1);
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        close(atoi(arguments[i + 1]));
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        dup2(copies[i], places[i]), close(copies[i]);
    for (;;) {
        u32 length;
        transfer(SYS_read, REQUESTS, (u8 *)&length, sizeof length);
        request.length = reply.length = fresh.state = fresh.words = 0;
        transfer(SYS_read, REQUESTS, extend(&request, length), length);
        const u8 *next = request.bytes;
        enum command command = take32(&next);
        extend(&reply, 8);
        handlers[command](next);
        close_list(&reply, 0, reply.length - 4);
        close_list(&reply, 4, run.tainted);
        transfer(SYS_write, REPLIES, reply.bytes, reply.length);
    }
}
