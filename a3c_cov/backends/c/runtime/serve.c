/* Answer the parent's requests. `runner.py` is the other end. */
#include <dlfcn.h>

/* Most runs get the quick limits, so that slow ones do not eat the search's time. */
enum { QUICK_STEPS = 100000, QUICK_TICKS = 20, FULL_STEPS = 20000000, FULL_TICKS = 150 };
enum { HURRIED_TICKS = 3, TRACE_TICKS = 500 };
enum { BATCH_STEPS = 2000000, STEPS_PER_FAULT = 2000, MAX_GOAL_PATH = 256 };
enum { REQUESTS = FIRST_OWN_DESCRIPTOR, REPLIES, FEEDBACK_FILE };

static struct buffer request, reply, variant;
static bool is_hurried;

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
    hazards.count = take32(&next);
    hazards.all = __real_calloc(hazards.count + 1, sizeof *hazards.all);
    hazards.reached = __real_calloc(hazards.count + 1, sizeof *hazards.reached);
    sites = __real_calloc(site_count + 1, sizeof *sites);
    reached.sites = __real_calloc(site_count + 1, sizeof *reached.sites);
    reached.switches = __real_calloc(site_count + 1, sizeof *reached.switches);
    for (u32 i = 0; i < site_count; i++, next += sizeof sites->info)
        plain_copy(&sites[i].info, next, sizeof sites->info);
    for (u32 count = take32(&next); count; count--) {
        u8 *start = (u8 *)take64(&next);
        save_static(start, take64(&next));
    }
    u64 shared_bytes = take64(&next);
    feedback = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, FEEDBACK_FILE, 0);
    corpus = (struct corpus *)((u8 *)feedback + shared_bytes - CORPUS_BYTES);
    open_heap();
    catch_faults();
    catch_signal(SIGSYS, on_system_call); /* again, now on the stack for signals */
    keep_environment();
}

/* Check a run that was cut short, since it may be unset memory that keeps a loop going. */
static bool still_hangs(const u8 *values, u32 calls)
{
    confirm_run(values, calls, 0);
    return run.status == HANG && !run.tainted;
}

/* Run with the quick limits, and again in full if being cut short might have hidden something. */
static void run_with_retry(const u8 *values, u32 calls, u64 *spent)
{
    run_test(values, calls, QUICK_STEPS, is_hurried ? HURRIED_TICKS : QUICK_TICKS);
    if (run.status != HANG || strcmp(run.kind, "hang"))
        return;
    run.synthetic |= is_hurried && (run.tainted || !looks_promising()); /* so it is no finding */
    u8 *retries = &feedback->goals[2 * MAX(run.last_site, 0)].retries;
    if (run.synthetic && (run.tainted || *retries >= RETRY_BUDGET || !looks_promising()))
        return;
    if (run.tainted && !*retries) { /* one process cannot do both, so it counts as a hang */
        *retries = RETRY_BUDGET;
    } else if (run.tainted || *retries >= RETRY_BUDGET || (*retries && !looks_promising())) {
        run.synthetic = true;
    } else if (still_hangs(values, calls)) {
        *spent += run.steps;
        run_test(values, calls, run.synthetic ? FULL_STEPS / 10 : FULL_STEPS, FULL_TICKS);
        *retries += run.status == HANG ? COST_OF_HANG : !looks_promising();
    }
}

/* A run that only came nearer is dropped if later ones came nearer still. */
struct report {
    u32 variant;
    enum novelty novelty;
    size_t start, end;
};

/* The runs of a batch or a fuzz request so far. */
static struct {
    u32 goal_path[MAX_GOAL_PATH], path_length, best, executed;
    struct score best_score;
    u64 spent;
    bool reached; /* a clean run has taken the whole goal path */
    struct buffer traces, reports;
} batch;

/* Enter a request that starts with whether it is hunting or hurried, and a goal path. */
static void start_batch(const u8 *next)
{
    batch.path_length = batch.best = batch.executed = batch.spent = batch.reached = 0;
    batch.traces.length = batch.reports.length = 0, batch.best_score = (struct score){0};
    cursor = next;
    take_length();
    run.checks_leaks = run.hunting = take_integer();
    is_hurried = take_integer();
    for (u32 left = take_length(); left; left--) {
        u32 goal = take_integer();
        if (batch.path_length < MAX_GOAL_PATH)
            batch.goal_path[batch.path_length++] = goal;
    }
}

static inline bool may_go_on(u32 count)
{
    return batch.executed < count && batch.spent < BATCH_STEPS && !batch.reached && !run.tainted;
}

/* Feed back the run that has just ended. The report of a fuzzed test ends with the test. */
static enum novelty report_run(const u8 *test, u32 index, u32 calls, bool is_fuzzed)
{
    struct score score = score_run(batch.goal_path, batch.path_length);
    struct report report = {index, update_feedback(index + 1), batch.traces.length, 0};
    /* Only the few runs that the parent will hear of are worth repeating. */
    if (run.status != HANG && (report.novelty || !index || is_better(score, batch.best_score))) {
        if (!confirm_run(test, calls, report.novelty == NEW_COVERAGE ? ALL_LAYOUTS : FEW_LAYOUTS)) {
            undo_feedback();
            score = score_run(batch.goal_path, batch.path_length), report.novelty = update_feedback(index + 1);
        }
        batch.spent += checked.spent;
    }
    if (!index || is_better(score, batch.best_score))
        batch.best = index, batch.best_score = score;
    if (report.novelty)
        keep_parent(test, index + 1);
    if (report.novelty || batch.best == index) {
        put_trace(&batch.traces, index);
        if (is_fuzzed)
            put_text(&batch.traces, test, after_value(test) - test);
        report.end = batch.traces.length;
        put(&batch.reports, &report, sizeof report);
    }
    batch.reached = batch.path_length && score.taken == batch.path_length && !score.severity
                && (report.novelty || !run.bypasses_constructor);
    return report.novelty;
}

static enum novelty try_variant(const u8 *test, bool is_fuzzed)
{
    u32 index = feedback->progress = batch.executed++;
    run_with_retry(test, MAX_CALLS, &batch.spent);
    u32 needed = calls_that_matter(batch.goal_path, batch.path_length);
    if (needed < run.calls && !run.tainted) /* the rest would only distract the search */
        run_with_retry(test, needed, &batch.spent);
    else
        needed = MAX_CALLS;
    batch.spent += run.steps + (run.status > TOLERATED_UB ? STEPS_PER_FAULT : 0);
    return report_run(test, index, needed, is_fuzzed);
}

static void put_batch(void)
{
    const struct report *reports = (const void *)batch.reports.bytes;
    u32 count = batch.reports.length / sizeof *reports, kept = 0;
    bool holds_record[batch.executed + 1], any_nearer = false;
    plain_fill(holds_record, 0, batch.executed);
    for (u32 i = 0; i < count; i++)
        any_nearer |= reports[i].novelty == NEARER;
    for (u32 goal = 0; any_nearer && goal < 2 * (site_count + hazards.count); goal++) {
        if (feedback->goals[goal].holder && feedback->goals[goal].holder <= batch.executed)
            holds_record[feedback->goals[goal].holder - 1] = true;
        feedback->goals[goal].holder = 0;
    }
    put32(&reply, batch.executed);
    put32(&reply, batch.best);
    put64(&reply, batch.spent);
    size_t place = open_list(&reply);
    for (const struct report *report = reports; report < reports + count; report++)
        if (report->novelty == NEW_COVERAGE || report->variant == batch.best || holds_record[report->variant])
            put(&reply, batch.traces.bytes + report->start, report->end - report->start), kept++;
    close_list(&reply, place, kept);
}

/* The request holds the goal path, the path, the base test and the replacements. */
static void run_batch(const u8 *next)
{
    start_batch(next);
    const u8 *base = after_value(cursor), *base_end = after_value(base);
    const u8 *hole = take_path(base), *suffix = after_value(hole);
    cursor = base_end;
    u32 count = take_length();
    variant.length = 0;
    put(&variant, base, hole - base);
    for (const u8 *value = cursor, *value_end; may_go_on(count); value = value_end) {
        value_end = after_value(value);
        variant.length = hole - base;
        put(&variant, value, value_end - value);
        put(&variant, suffix, base_end - suffix);
        try_variant(variant.bytes, false);
    }
    put_batch();
}

static void fuzz(const u8 *); /* fuzz.c */

static void run_in_full(const u8 *values, u32 layouts)
{
    run.checks_leaks = true;
    run_test(values, MAX_CALLS, QUICK_STEPS, FULL_TICKS);
    checked.uses_addresses = checked.memory_varies = false;
    if (run.status == HANG && strcmp(run.kind, "wait") && !run.tainted && still_hangs(values, MAX_CALLS))
        run_test(values, MAX_CALLS, FULL_STEPS, FULL_TICKS);
    if (run.status != HANG)
        confirm_run(values, MAX_CALLS, layouts);
}

static void trace(const u8 *next)
{
    cursor = next;
    u32 count = take_length(), done = 0, began = ticks_passed;
    size_t place = open_list(&reply);
    for (next = cursor; done < count && !run.tainted && ticks_passed - began < TRACE_TICKS;
         done++, next = after_value(next)) {
        feedback->progress = done;
        run_in_full(next, FEW_LAYOUTS);
        put_trace(&reply, done);
    }
    close_list(&reply, place, done);
}

static bool takes_goals(const u8 *goals)
{
    cursor = goals;
    for (u32 left = take_length(); left; left--) {
        u32 goal = take_integer();
        if (sites[goal / 2].serial != run.serial || !sites[goal / 2].hits[goal & 1])
            return false;
    }
    return true;
}

/* Try variants for the shrinker. The request holds a limit on steps, some goals and the tests.
   Each runs once, and only those that take the goals with no fault are reported. */
static void screen(const u8 *next)
{
    cursor = next;
    take_length();
    u64 steps = take_integer();
    const u8 *goals = cursor;
    cursor = after_value(goals);
    u32 count = take_length(), done = 0, kept = 0;
    size_t place = open_list(&reply);
    for (next = cursor; done < count && !run.tainted; done++, next = after_value(next)) {
        run_test(next, MAX_CALLS, steps, QUICK_TICKS);
        if (severity() < FAULT && takes_goals(goals))
            put_trace(&reply, done), kept++;
    }
    close_list(&reply, place, kept);
}

/* Run one test, and say what became of its inputs and objects. `wire.Reply` reads this. */
static void log_run(const u8 *next)
{
    hardware.is_logged = true;
    run_in_full(next, ALL_LAYOUTS);
    put32(&reply, severity() == FAULT);
    put32(&reply, run.used_files);
    put32(&reply, checked.uses_addresses);
    put32(&reply, checked.memory_varies || trail.cut_address);
    put_text(&reply, run.detail, severity() == FAULT ? strlen(run.detail) : 0);
    put_words(&reply, test.failures, run.calls);
    put_words(&reply, test.uses, test.use_count);
    size_t place = open_list(&reply);
    for (const struct block *block = heap.blocks; block < heap.blocks + heap.count; block++)
        if (block->origin == INPUT || block->origin == GUESSED)
            put32(&reply, block->freed != 0);
    close_list(&reply, place, (reply.length - place) / 4 - 1);
    put32(&reply, 3 * test.object_count);
    for (const struct object *each = test.objects; each < test.objects + test.object_count; each++)
        put(&reply, (u32[]){each->call, each->effect, is_alive(each)}, 3 * sizeof(u32));
    put_text(&reply, hardware.log.bytes, hardware.log.length);
    bool can_watch = has_leaked() && (leak.is_stream || leak.birth.number);
    put_words(&reply, (u32[]){leak.birth.call - 1, leak.birth.number}, 2 * can_watch);
    hardware.is_logged = false;
}

/* This runs before the target's own constructors, which may already copy memory. */
static __attribute__((constructor(101))) void prepare_for_constructors(void)
{
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    plain_copy = dlsym(libc ? libc : RTLD_NEXT, "memmove");
    plain_fill = dlsym(libc ? libc : RTLD_NEXT, "memset");
    plain_length = dlsym(libc ? libc : RTLD_NEXT, "strnlen");
    plain_jump = dlsym(libc ? libc : RTLD_NEXT, "_longjmp");
    replace_environment();
}

int __wrap_main(int count, char **arguments)
{
    static void (*const handlers[])(const u8 *) = {
        [SET_UP] = set_up, [BATCH] = run_batch, [TRACE] = trace, [RUN_LOG] = log_run, [FUZZ] = fuzz,
        [SCREEN] = screen};
    static const int places[] = {FEEDBACK_FILE, REQUESTS, REPLIES};
    int copies[COUNT(places)];
    has_started = true;
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        copies[i] = fcntl(atoi(arguments[i + 1]), F_DUPFD, FEEDBACK_FILE + 1);
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        close(atoi(arguments[i + 1]));
    for (u32 i = 0; i < COUNT(places) && count > 3; i++)
        dup2(copies[i], places[i]), close(copies[i]);
    for (;;) {
        u32 length;
        transfer(SYS_read, REQUESTS, (u8 *)&length, sizeof length);
        request.length = reply.length = fresh.words = 0, fresh.state = false;
        transfer(SYS_read, REQUESTS, extend(&request, length), length);
        const u8 *next = request.bytes;
        enum command command = take32(&next);
        extend(&reply, 8);
        handlers[command](next);
        run.checks_leaks = run.hunting = false;
        close_list(&reply, 0, reply.length - 4);
        close_list(&reply, 4, run.tainted);
        transfer(SYS_write, REPLIES, reply.bytes, reply.length);
    }
}
