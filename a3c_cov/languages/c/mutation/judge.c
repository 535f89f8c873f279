/* Runs tests against mutants. `mutator.py` says which, and reads the verdicts. */
#define A3C_OTHER_JOB judge
#include "observer.c"

#include <sys/personality.h>

/* A mutant that passes this many more switches than the original did is in an endless loop. */
enum { SPARE_STEPS = 200000, SPARE_FACTOR = 20, STORE_BYTES = 1 << 30 };

/* A test's runs on the unchanged code. */
struct baseline {
    unsigned long steps;
    struct log *logs[2];
    bool differs[]; /* whether each mutant would have changed a value */
};

static int active = -1;
static struct baseline *measuring;
static unsigned long steps, step_limit;
static char *store;

int __a3c_mutant(int mutant, int differs)
{
    if (measuring) {
        measuring->steps++;
        measuring->differs[mutant] |= differs;
    } else if (active >= 0 && ++steps > step_limit) {
        _exit(FAILED);
    }
    return mutant == active;
}

static void *take(size_t size)
{
    store += (size + 15) & ~(size_t)15;
    return store - ((size + 15) & ~(size_t)15);
}

static struct log *kept_run(int test, int which)
{
    struct log *log = (struct log *)store;
    observe(&a3c_tests[test], which, log);
    return take(offsetof(struct log, text) + log->length);
}

static struct baseline *baseline_of(int test, int mutant_count)
{
    struct baseline *baseline = measuring = take(sizeof *baseline + mutant_count);
    baseline->logs[0] = kept_run(test, 0);
    measuring = NULL;
    return baseline;
}

static bool kills(int test, struct baseline *baseline, int mutant)
{
    const struct log *expected = baseline->logs[0];
    if (expected->stage != FINISHED || !baseline->differs[mutant])
        return false;
    active = mutant, step_limit = SPARE_FACTOR * baseline->steps + SPARE_STEPS;
    observe(&a3c_tests[test], 0, first);
    active = -1;
    if (first->stage != FINISHED)
        return true;
    for (size_t at = 0, length, hint = 0, other_hint = 0; at < expected->length; at += length) {
        const char *line = expected->text + at;
        length = line_length(expected, at);
        if (*line == 'b' || has_line(first, line, length, &hint))
            continue;
        if (!baseline->logs[1])
            baseline->logs[1] = kept_run(test, 1);
        if (has_line(baseline->logs[1], line, length, &other_hint))
            return true;
    }
    return false;
}

/* A mutant may read stray memory. With fixed addresses, its verdict still repeats. */
static void fix_addresses(char **arguments)
{
    int now = personality(0xffffffff);
    if (!(now & ADDR_NO_RANDOMIZE) && personality(now | ADDR_NO_RANDOMIZE) != -1)
        execv(arguments[0], arguments);
}

/* The file of jobs has the numbers of tests and of mutants, then for each job a mutant, the number
   of tests to try, and those tests. Each verdict is the mutant and its first killer, or -1. */
static void judge(FILE *out, char **arguments)
{
    int test_count, mutant_count, mutant, count, test;
    fix_addresses(arguments);
    FILE *file = fopen(arguments[2], "r");
    need(file && fscanf(file, "%d %d", &test_count, &mutant_count) == 2, arguments[2]);
    struct baseline **baselines = new_memory((test_count + 1) * sizeof *baselines, MAP_PRIVATE);
    store = new_memory(STORE_BYTES, MAP_SHARED | MAP_NORESERVE);
    milliseconds_allowed = 500;
    while (fscanf(file, "%d %d", &mutant, &count) == 2) {
        int killer = -1;
        while (count-- > 0 && fscanf(file, "%d", &test) == 1) {
            if (killer < 0 && !baselines[test])
                baselines[test] = baseline_of(test, mutant_count);
            if (killer < 0 && kills(test, baselines[test], mutant))
                killer = test;
        }
        fprintf(out, "%d %d\n", mutant, killer);
        fflush(out);
    }
}
