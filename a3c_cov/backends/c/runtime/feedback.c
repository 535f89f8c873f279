/* Coverage feedback: decide whether a run is interesting, and write its trace. */

enum { KNOWN_SLOTS = 1 << 18, STATE_BITS = 1 << 22, MAX_MATCHED = 32 };
/* The budget of full-length retries for one loop, and what a confirmed hang takes from it. */
enum { RETRY_BUDGET = 6, COST_OF_HANG = 3 };

struct goal_feedback {
    double distance; /* the least so far, or 0 */
    u8 rank;         /* 0 if never reached, 3 minus the least severity, or 4 if clean and no
                        constructor was bypassed */
    u8 buckets, retries;
    u32 holder;      /* the run of this batch that set `distance` */
    u32 parent;      /* where the corpus has that run's test */
};

/* A test as the parent sends it. */
struct encoded {
    u32 length;
    u8 bytes[MAX_FUZZED_BYTES];
};

enum { MAX_PARENTS = 4096, MAX_PARENT_BYTES = 4080, NO_GOAL = INT32_MAX };

struct corpus {
    u32 count;
    struct parent {
        u32 goal; /* that it is the nearest to, if it is kept for that */
        u32 picks, handicap, length;
        u8 bytes[MAX_PARENT_BYTES];
    } parents[MAX_PARENTS];
};

/* Shared with the parent, so that it outlives this process. All zeros means that nothing was seen. */
static struct feedback {
    u32 progress;
    struct encoded running; /* so that the parent knows which variant killed the child */
    u32 known_count;
    u64 known[KNOWN_SLOTS]; /* hashes of vectors, words and causes, with a rank in the low bits */
    u8 states[STATE_BITS / 8];
    struct goal_feedback goals[];
} *feedback;
/* It lies after `feedback`, and is not cleared with it. */
static struct corpus *corpus;
_Static_assert(sizeof *feedback <= FEEDBACK_BYTES && sizeof *corpus <= CORPUS_BYTES
               && 2 * sizeof *feedback->goals <= FEEDBACK_BYTES_PER_SITE,
               "the parent maps too little");

enum novelty { NOT_NOVEL, NEARER, NEW_COVERAGE };

/* An undo log of the last run's changes to `feedback`, in case a repeat invalidates that run. */
static struct buffer changes;

struct change {
    void *at;
    u64 size;
    u8 before[sizeof(struct goal_feedback)];
};

static void will_change(void *at, size_t size)
{
    struct change *change = extend(&changes, sizeof *change);
    change->at = at, change->size = size;
    plain_copy(change->before, at, size);
}
#define WILL_CHANGE(place) will_change(&(place), sizeof(place))

static void undo_feedback(void)
{
    for (; changes.length; changes.length -= sizeof(struct change)) {
        const struct change *change = (struct change *)(changes.bytes + changes.length) - 1;
        plain_copy(change->at, change->before, change->size);
    }
}

static inline int severity(void)
{
    return run.status >= FIRST_FAULT ? FAULT : run.status >= FIRST_SUSPECT ? SUSPECT : CLEAN;
}

/* Remember something at a rank, and tell whether that is higher than before. */
static bool record_hash(u64 hash, u64 rank)
{
    hash &= ~(u64)3;
    for (u64 slot = hash >> 2;; slot++) {
        u64 *entry = &feedback->known[slot % KNOWN_SLOTS];
        if (*entry && (*entry & ~(u64)3) != hash)
            continue;
        if ((*entry & 3) >= rank || (!*entry && feedback->known_count > KNOWN_SLOTS / 4 * 3))
            return false;
        WILL_CHANGE(*entry), WILL_CHANGE(feedback->known_count);
        feedback->known_count += !*entry;
        *entry = hash | rank;
        return true;
    }
}

static bool record_state(u64 hash)
{
    u8 *byte = &feedback->states[hash % STATE_BITS / 8], bit = 1 << hash % 8;
    if (*byte & bit)
        return false;
    WILL_CHANGE(*byte), *byte |= bit;
    return true;
}

static inline u8 bucket(u32 hits)
{
    return hits <= 3 ? 1 << (hits - 1) : hits >= 128 ? 128 : hits >= 32 ? 64 : 2 << (31 - __builtin_clz(hits));
}

static inline bool is_goal(const struct site *site, int outcome)
{
    return site->hits[outcome] && (outcome || site->info.kind < CASE);
}

static inline u32 missed_goal(u32 index)
{
    return 2 * index + !sites[index].hits[1];
}

static bool record_states(void)
{
    bool fresh = false;
    for (u32 i = 0; i < reached.site_count; i++) {
        u32 index = reached.sites[i];
        const struct site *site = &sites[index];
        for (int outcome = 0; outcome < 2; outcome++) {
            struct goal_feedback *goal = &feedback->goals[2 * index + outcome];
            if (site->hits[outcome] && !(goal->buckets & bucket(site->hits[outcome])))
                WILL_CHANGE(*goal), goal->buckets |= bucket(site->hits[outcome]), fresh = true;
            /* A helper that has been covered alone is a new state when a caller reaches it. */
            if (site->hits[outcome] && site->calls[outcome] == reached.call && !run.bypasses_constructor)
                fresh |= record_state(mix(2 * index + outcome, ~(u64)reached.function));
        }
        if (site->info.traits & MATCHER)
            fresh |= record_state(mix(index, MIN(site->hits[site->info.kind == EQ], MAX_MATCHED)));
    }
    for (u32 i = 0; i < reached.transition_count; i++)
        fresh |= record_state(mix(reached.transitions[i], 1 << 16));
    return fresh;
}

/* The same fault is told again in other circumstances, in which it may be more credible. */
static u64 cause(void)
{
    if (has_leaked())
        return mix_bytes(mix(run.lost_by, run.noted), leak.birth.frames, sizeof leak.birth.frames);
    u64 place = run.pc ? run.pc : strchr(run.kind, '@') ? 0 : (u64)run.last_site;
    return mix_bytes(mix(mix(place + run.caller, run.noted), run.status), run.kind, strlen(run.kind));
}

/* What the last run was the first to show. */
static struct {
    bool state, vector;
    bool more; /* than a state */
    u32 words, goal_count, goals[32];
} fresh;

static enum novelty update_feedback(u32 variant)
{
    enum novelty novelty = NOT_NOVEL;
    u8 rank = 3 - severity(), goal_rank = rank + (rank == 3 && !run.bypasses_constructor);
    changes.length = fresh.goal_count = fresh.vector = 0;
    for (u32 i = 0; i < reached.site_count; i++) {
        u32 index = reached.sites[i];
        const struct site *site = &sites[index];
        for (int outcome = 0; outcome < 2; outcome++) {
            struct goal_feedback *goal = &feedback->goals[2 * index + outcome];
            if (is_goal(site, outcome) && goal->rank < goal_rank) {
                WILL_CHANGE(*goal), goal->rank = goal_rank, novelty = NEW_COVERAGE;
                if (fresh.goal_count < COUNT(fresh.goals))
                    fresh.goals[fresh.goal_count++] = 2 * index + outcome;
            }
        }
        struct goal_feedback *missed = &feedback->goals[missed_goal(index)];
        if (rank > 1 && missed->rank < 3 && has_distance(site)
            && (!missed->distance || site->distance < missed->distance)) {
            WILL_CHANGE(*missed);
            missed->distance = site->distance, missed->holder = variant, novelty = MAX(novelty, NEARER);
        }
    }
    for (u32 i = 0; i < hazards_reached(); i++) {
        double distance = hazards.all[hazards.reached[i]].distance;
        struct goal_feedback *goal = &feedback->goals[hazard_goal(hazards.reached[i])];
        if (!goal->rank || distance < goal->distance) {
            WILL_CHANGE(*goal);
            goal->rank = 1, goal->distance = distance, goal->holder = variant, novelty = MAX(novelty, NEARER);
        }
    }
    for (u32 i = 0; i < reached.vector_count; i++)
        if (record_hash(mix(reached.vectors[i].decision, reached.vectors[i].mask), rank))
            novelty = NEW_COVERAGE, fresh.vector = true;
    fresh.state = rank > 1 && record_states();
    fresh.words = 0;
    for (u32 i = 0; words.serial == run.serial && i < words.count; i++)
        fresh.words |= (u32)record_hash(mix_bytes(1, words.items[i].bytes, words.items[i].length), 1) << i;
    bool new_cause = (run.status != RETURNED || has_leaked()) && !is_generator_fault() && record_hash(cause(), 1);
    fresh.more = novelty || new_cause || fresh.words;
    return new_cause || fresh.state || fresh.words ? NEW_COVERAGE : novelty;
}

/* Tell whether a run that was cut short covered anything that no clean run has. */
static bool looks_promising(void)
{
    for (u32 i = 0; i < reached.site_count; i++)
        for (int outcome = 0; outcome < 2; outcome++)
            if (is_goal(&sites[reached.sites[i]], outcome) && feedback->goals[2 * reached.sites[i] + outcome].rank < 3)
                return true;
    return false;
}

/* How far a run got along a batch's goal path. */
struct score {
    u32 taken;
    double distance;
    int severity;
};

static struct score score_run(const u32 *goal_path, u32 length)
{
    struct score score = {0, 0, severity()};
    for (; score.taken < length; score.taken++) {
        u32 goal = goal_path[score.taken];
        if (goal / 2 >= site_count) {
            if ((score.distance = distance_to_hazard(goal)))
                break;
            continue;
        }
        const struct site *site = &sites[goal / 2];
        if (site->serial != run.serial || !site->hits[goal & 1]) {
            score.distance = site->serial == run.serial ? site->distance : __builtin_inf();
            break;
        }
    }
    return score;
}

/* Return how many calls it took to meet the sites of a goal path for the last time. */
static u32 calls_that_matter(const u32 *goal_path, u32 length)
{
    u32 needed = 0;
    for (u32 i = 0; i < length; i++) {
        const struct site *site = &sites[goal_path[i] / 2];
        if (goal_path[i] / 2 >= site_count || site->serial != run.serial)
            return run.calls;
        needed = MAX(needed, MAX(site->calls[0], site->calls[1]) + 1 - reached.first_call);
    }
    return needed ? needed : run.calls;
}

static bool is_better(struct score a, struct score b)
{
    if (a.taken != b.taken)
        return a.taken > b.taken;
    return a.distance != b.distance ? a.distance < b.distance : a.severity < b.severity;
}

/* Start a list whose length is not known yet, and return where the length goes. */
static size_t open_list(struct buffer *out)
{
    put32(out, 0);
    return out->length - 4;
}

static void close_list(struct buffer *out, size_t place, u32 length)
{
    __builtin_memcpy(out->bytes + place, &length, 4);
}

static void put_comparisons(struct buffer *out)
{
    u32 counts[BYTE_IN_TEXT + 1] = {0};
    for (u32 i = 0; i < reached.site_count; i++)
        if (has_distance(&sites[reached.sites[i]]))
            counts[sites[reached.sites[i]].form]++;
    put(out, counts, sizeof counts);
    for (enum operand_form form = SIGNED; form <= BYTE_IN_TEXT; form++) {
        if (!counts[form])
            continue;
        size_t goal_place = out->length;
        extend(out, 4 * counts[form]);
        for (u32 i = 0; i < reached.site_count; i++) {
            const struct site *site = &sites[reached.sites[i]];
            if (site->form != form || !has_distance(site))
                continue;
            close_list(out, goal_place, missed_goal(reached.sites[i]));
            goal_place += 4;
            put(out, &site->distance, 8);
            if (form < NO_OPERANDS)
                put64(out, site->left), put64(out, site->right);
            else if (form > NO_OPERANDS)
                put(out, site->texts, sizeof *site->texts);
        }
    }
}

static void put_words(struct buffer *out, const u32 *items, u32 count)
{
    put32(out, count);
    put(out, items, count * sizeof *items);
}

static void put_text(struct buffer *out, const void *bytes, u32 length)
{
    put32(out, length);
    put(out, bytes, length);
}

/* `wire.Reply` reads this. */
static void put_trace(struct buffer *out, u32 variant)
{
    put32(out, variant);
    put32(out, run.status);
    put32(out, run.calls);
    put32(out, fresh.state | run.bypasses_constructor << 1 | has_leaked() << 2);
    put64(out, run.steps);
    put32(out, reached.vector_count);
    put32(out, __builtin_popcount(fresh.words));
    size_t place = open_list(out);
    for (u32 i = 0; i < reached.site_count; i++)
        for (int outcome = 0; outcome < 2; outcome++)
            if (is_goal(&sites[reached.sites[i]], outcome))
                put32(out, 2 * reached.sites[i] + outcome);
    close_list(out, place, (out->length - place) / 4 - 1);
    put_comparisons(out);
    put(out, reached.vectors, reached.vector_count * sizeof *reached.vectors);
    for (u32 i = 0; i < MAX_WORDS; i++)
        if (fresh.words >> i & 1)
            put_text(out, words.items[i].bytes, words.items[i].length);
    put32(out, hazards_reached());
    for (u32 i = 0; i < hazards_reached(); i++) {
        const struct hazard *hazard = &hazards.all[hazards.reached[i]];
        put32(out, hazard_goal(hazards.reached[i])), put(out, &hazard->distance, 8);
        put64(out, hazard->left), put64(out, hazard->right);
    }
    if (run.status != RETURNED) {
        put32(out, run.last_site);
        put32(out, is_generator_fault());
        put32(out, run.noted);
        put_words(out, (u32[]){run.pc, run.caller}, 2);
        put_text(out, run.kind, strlen(run.kind));
        put_text(out, run.detail, strlen(run.detail));
        put_text(out, run.file, strlen(run.file));
    } else if (has_leaked()) {
        put(out, (u32[]){run.lost_by, leak.birth.call == run.lost_in, leak.is_stream, run.noted}, 16);
        put_words(out, leak.birth.frames, MAX_FRAMES);
    }
}
