/* The fuzzer: mutate tests in this process, and tell the parent only of those that matter. */
#include <time.h>

/* A turn on one test ends after so many runs or steps. A run costs some steps even with no probe. */
enum { TURN_RUNS = 48, TURN_STEPS = 48 * 400, STEPS_PER_RUN = 40 };
/* A variant is given up after so many steps, and four times those of its parent. */
enum { VARIANT_STEPS = 4000 };
/* The same for time in the C library, where a random width can keep `sprintf` for long. */
enum { VARIANT_TICKS = 2 };
/* Of the runs that only show a new state, the parent hears of this many in each request. */
enum { REPORTED_STATES = 4 };
enum { TRIM_RUNS = 96 };

static struct {
    u32 count, states;
    u64 ends, step_limit;
} fuzzing;

static u64 microseconds(void)
{
    struct timespec now = {0};
    a3c_own_call(CLOCK_MONOTONIC, (long)&now, 0, 0, 0, SYS_clock_gettime);
    return now.tv_sec * 1000000ull + now.tv_nsec / 1000;
}

static bool may_fuzz(bool reads_clock)
{
    if (reads_clock && microseconds() > fuzzing.ends)
        fuzzing.count = 0;
    return batch.executed < fuzzing.count && !batch.reached && !run.tainted;
}

/* Run the test in `feedback->running`, and give it up at once if it is slow. */
static void run_hastily(void)
{
    feedback->progress = batch.executed++;
    run.is_hasty = true;
    run_test(feedback->running.bytes, MAX_CALLS, fuzzing.step_limit,
             run.hunting ? QUICK_TICKS : VARIANT_TICKS);
    run.is_hasty = false;
    batch.spent += STEPS_PER_RUN + run.steps;
}

static struct {
    struct encoded test;
    u32 goals[COUNT(fresh.goals)], goal_count, runs;
    enum status status;
    bool bypasses_constructor;
} trimmed;

/* Keep a change of the running test if it still takes the goals as cleanly, or else take it back. */
static bool try_trimmed(bool is_changed)
{
    if (!is_changed)
        return false;
    run_hastily(), trimmed.runs++;
    bool holds = run.status <= trimmed.status && run.bypasses_constructor <= trimmed.bypasses_constructor;
    for (const u32 *goal = trimmed.goals; holds && goal < trimmed.goals + trimmed.goal_count; goal++)
        holds = sites[*goal / 2].serial == run.serial && sites[*goal / 2].hits[*goal & 1];
    if (holds)
        copy_test(&trimmed.test, &feedback->running);
    else if (!run.tainted)
        copy_test(&feedback->running, &trimmed.test);
    return holds;
}

static inline bool may_trim(void)
{
    return trimmed.runs < TRIM_RUNS && !run.tainted;
}

/* Put a letter or a space in the place of each byte that would be written as an escape. */
static void make_printable(struct encoded *test, const struct node *node)
{
    const u8 *text = test->bytes + node->start + HEAD;
    for (u32 at = 0; at < length_at(text - HEAD); at++)
        for (const char *plain = "a "; *plain && (text[at] < ' ' || text[at] > '~') && may_trim(); plain++)
            try_trimmed(edit_string(test, node, at, 1, (const u8 *)plain, 1));
}

/* Take out of a test the calls, items, choices and odd values that its new goals do not need. What
   is left is quicker to run, to mutate and to read. */
static void trim(struct encoded *test)
{
    copy_test(&trimmed.test, test);
    plain_copy(trimmed.goals, fresh.goals, sizeof fresh.goals);
    trimmed.goal_count = fresh.goal_count, trimmed.runs = 0;
    trimmed.status = run.status, trimmed.bypasses_constructor = run.bypasses_constructor;
    parse(&tree, test->bytes);
    for (u32 i = 0; i < tree.count && may_trim(); i++) {
        const struct node *node = &tree.nodes[i];
        const struct type *type = node->type;
        const u8 *value = test->bytes + node->start;
        bool is_shorter = false;
        drawn.length = 0;
        if (type->kind == SEQUENCE && type->span) {
            for (u32 item = length_at(value); item-- > 0 && may_trim();) {
                u32 start = item_start(test->bytes, node, item), end = after_value(test->bytes + start) - test->bytes;
                is_shorter |= try_trimmed(splice_items(test, node, start, end, "", 0, -1));
            }
        } else if ((type->kind == BUFFER || type->kind == STRING) && type->span) {
            for (u32 size = length_at(value); size && may_trim(); size = MIN(size / 2, length_at(value)))
                is_shorter |= try_trimmed(edit_string(test, node, length_at(value) - size, size, value, 0));
            if (type->kind == STRING)
                make_printable(test, node);
        } else if (type->kind == WHOLE && type->span > 16 && (cursor = value, take_integer() > 1)) {
            for (u64 small = 0; small < 2 && !is_shorter && may_trim(); small++, drawn.length = 0) {
                put_whole(&drawn, type, small);
                is_shorter = try_trimmed(replace_with_drawn(test, node));
            }
        } else if (type->kind == ALTERNATIVES && type != part_of(types, 0) && length_at(value + HEAD)) {
            is_shorter = try_trimmed(put_drawn(&drawn, type, true, 0) && drawn.length <= node->end - node->start
                                     && replace_with_drawn(test, node));
        }
        if (is_shorter)
            parse(&tree, test->bytes);
    }
}

/* Run a variant, and tell whether it is worth going on from. Most runs show nothing, so only the
   others are run again with every check. */
static bool try_fuzzed(struct encoded *test)
{
    run_hastily();
    if (run.status == HANG && !run.tainted && !run.hunting && !looks_promising())
        return false;
    if (run.status != HANG && !run.tainted) {
        enum novelty novelty = update_feedback(batch.executed);
        if (!novelty && !(batch.path_length && is_better(score_run(batch.goal_path, batch.path_length), batch.best_score)))
            return false;
        if (fresh.state && !fresh.more && fuzzing.states++ >= REPORTED_STATES) {
            keep_parent(test->bytes, batch.executed);
            return true;
        }
        undo_feedback();
        if (fresh.goal_count && severity() < FAULT && !batch.path_length)
            trim(test);
    }
    if (run.tainted) { /* this process cannot run it again */
        run.synthetic |= run.status == HANG && !run.hunting;
        report_run(test->bytes, batch.executed - 1, MAX_CALLS, true);
        return false;
    }
    return try_variant(test->bytes, true) && severity() < FAULT;
}

/* Mutate the running test for one turn. With a goal, go on from the variants that are no further
   from it, to cross plateaus. */
static void take_turn(const u32 *goal_path, u32 length)
{
    static struct encoded base;
    struct encoded *test = &feedback->running;
    u64 ends = batch.spent + TURN_STEPS;
    struct score best = score_run(goal_path, length);
    fuzzing.step_limit = run.hunting ? QUICK_STEPS : VARIANT_STEPS + 4 * run.steps;
    take_hints(length ? goal_path[MIN(best.taken, length - 1)] : NO_GOAL);
    copy_test(&base, test);
    for (u32 runs = 0; runs < TURN_RUNS && batch.spent < ends && may_fuzz(runs % 8 == 0); runs++) {
        copy_test(test, &base);
        if (!havoc(test))
            continue;
        bool is_novel = try_fuzzed(test);
        struct score score = score_run(goal_path, length);
        bool is_level = length && !is_better(best, score) && test->length <= base.length + 8;
        if (length && score.taken < length ? is_better(score, best) || (is_level && !randbelow(4)) : is_novel) {
            best = score, copy_test(&base, test);
            take_hints(length ? goal_path[MIN(best.taken, length - 1)] : NO_GOAL);
        }
        if (is_novel && fresh.goal_count)
            runs /= 2, ends = batch.spent + TURN_STEPS;
    }
    copy_test(test, &base);
}

/* The request holds the goal path, the types, the plan, the limits, and a test to start from. If
   that has no calls, the corpus supplies them. */
static void fuzz(const u8 *next)
{
    static struct encoded given;
    struct encoded *test = &feedback->running;
    start_batch(next);
    take_types();
    take_plan();
    fuzzing.count = take_integer(), fuzzing.ends = microseconds() + take_integer(), fuzzing.states = 0;
    given.length = after_value(cursor) - cursor;
    plain_copy(given.bytes, cursor, given.length);
    if (length_at(given.bytes)) {
        copy_test(test, &given);
        try_variant(test->bytes, true);
    }
    while (length_at(given.bytes) && may_fuzz(true)) {
        if (!randbelow(8))
            copy_test(test, &given);
        fuzzing.step_limit = QUICK_STEPS;
        run_hastily();
        take_turn(batch.goal_path, batch.path_length);
    }
    for (struct parent *parent; !length_at(given.bytes) && may_fuzz(true) && (parent = pick_parent());) {
        u32 goal = parent->goal;
        u64 before = batch.spent;
        plain_copy(test->bytes, parent->bytes, test->length = parent->length);
        fuzzing.step_limit = QUICK_STEPS;
        run_hastily();
        take_turn(&goal, is_open(goal));
        parent->picks += 1 + (batch.spent - before) / TURN_STEPS + 8 * run.tainted;
    }
    put_batch();
}
