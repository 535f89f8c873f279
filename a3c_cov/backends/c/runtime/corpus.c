/* The tests that the fuzzer starts from. Every novel run adds one, whoever made the test. */

/* A test is picked so many times less often if it has shown only a new state, or if it fills in an
   object by hand. So is one that goes wrong, which is kept for goals that no other has reached. */
enum { STATE_HANDICAP = 3, BYPASS_HANDICAP = 2, RECENT_PARENTS = 24 };

static struct parent *new_parent(void)
{
    if (corpus->count < MAX_PARENTS)
        return &corpus->parents[corpus->count++];
    struct parent *a = &corpus->parents[randbelow(MAX_PARENTS)], *b = &corpus->parents[randbelow(MAX_PARENTS)];
    return a->picks * a->handicap > b->picks * b->handicap ? a : b;
}

/* Store the calls that the last run made. */
static void store(struct parent *parent, const u8 *test, u32 length, u32 goal, u32 handicap)
{
    parent->goal = goal, parent->length = length;
    parent->handicap = handicap * (run.bypasses_constructor ? BYPASS_HANDICAP : 1) * (1 + severity());
    plain_copy(parent->bytes, test, length);
    __builtin_memcpy(parent->bytes + 1, &run.calls, sizeof run.calls);
}

/* Keep a test whose run has just been fed back: for what it showed, and for each goal that it is
   now the nearest to. */
static void keep_parent(const u8 *test, u32 variant)
{
    const u8 *end = test + HEAD;
    if (run.status == HANG || run.tainted || (severity() == FAULT && !fresh.goal_count))
        return;
    if (!run.calls || run.calls > MAX_WRITTEN_CALLS)
        return;
    for (u32 i = 0; i < run.calls; i++)
        end = after_value(end);
    if (end - test > MAX_PARENT_BYTES)
        return;
    if (fresh.goal_count || fresh.vector || fresh.state) {
        struct parent *parent = new_parent();
        store(parent, test, end - test, NO_GOAL, fresh.goal_count || fresh.vector ? 1 : STATE_HANDICAP);
        parent->picks = 0;
    }
    for (u32 i = 0; i < reached.site_count && severity() < FAULT; i++) {
        u32 index = reached.sites[i], goal = missed_goal(index);
        struct goal_feedback *missed = &feedback->goals[goal];
        if (missed->holder != variant || missed->rank >= 3 || missed->distance != sites[index].distance)
            continue;
        struct parent *parent = &corpus->parents[missed->parent % MAX_PARENTS];
        if (parent->goal != goal || !parent->length)
            parent = new_parent(), parent->picks = 0, missed->parent = parent - corpus->parents;
        parent->picks -= parent->picks / 4;
        store(parent, test, end - test, goal, 1);
    }
}

static inline bool is_open(u32 goal)
{
    return goal != NO_GOAL && feedback->goals[goal].rank < 3;
}

/* Return one of the least picked, if there are any. */
static struct parent *pick_parent(void)
{
    struct parent *best = NULL;
    u64 least = UINT64_MAX;
    for (u32 i = 0; corpus->count && i < 6; i++) {
        u32 back = randbelow(i ? corpus->count : MIN(corpus->count, RECENT_PARENTS));
        struct parent *parent = &corpus->parents[corpus->count - 1 - back];
        u64 cost = (parent->picks + 1ull) * parent->handicap;
        cost *= parent->goal == NO_GOAL || is_open(parent->goal) ? 1 : 64;
        if (cost < least)
            best = parent, least = cost;
    }
    return best;
}
