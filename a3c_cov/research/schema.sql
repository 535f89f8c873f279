-- The record of a training run.
-- Wherever they stand, step and seconds are totals of the whole run, and worker counts from 0.

CREATE TABLE parts (
    part INTEGER PRIMARY KEY,
    started TEXT NOT NULL,  -- in UTC
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    config TEXT NOT NULL
);

CREATE TABLE goals (
    file TEXT NOT NULL,
    function TEXT NOT NULL,
    kind TEXT NOT NULL,  -- entry, branch, or pair (of MC/DC)
    condition TEXT NOT NULL,
    outcome TEXT NOT NULL,
    occurrence INTEGER NOT NULL,  -- tells equal conditions apart
    line INTEGER NOT NULL,
    part INTEGER,
    step INTEGER,
    seconds REAL,
    worker INTEGER,
    PRIMARY KEY (file, function, kind, condition, outcome, occurrence)
);

CREATE TABLE episodes (
    episode INTEGER PRIMARY KEY,
    part INTEGER NOT NULL,
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    worker INTEGER NOT NULL,
    file TEXT NOT NULL,
    function TEXT NOT NULL,
    aim TEXT NOT NULL,  -- the kind of objective
    practice INTEGER NOT NULL,  -- 1 in a practice run
    ending TEXT NOT NULL,  -- met, gave up, or cut short
    length INTEGER NOT NULL,  -- in steps
    executions INTEGER NOT NULL,
    reward REAL NOT NULL,
    coverage REAL NOT NULL,  -- of the function, afterwards
    valid_actions REAL NOT NULL  -- the mean over its steps
);

-- A child reports only the best run of a batch and those that show something new.
CREATE TABLE paths (
    file TEXT NOT NULL,
    path TEXT NOT NULL,
    function TEXT NOT NULL,  -- the one called last
    goals INTEGER NOT NULL,  -- how many
    part INTEGER NOT NULL,
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    worker INTEGER NOT NULL,
    PRIMARY KEY (file, path)
);

CREATE TABLE failures (
    file TEXT NOT NULL,
    function TEXT NOT NULL,
    kind TEXT NOT NULL,  -- as in summary.json
    cause TEXT NOT NULL,
    detail TEXT NOT NULL,
    call TEXT NOT NULL,
    part INTEGER NOT NULL,
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    worker INTEGER NOT NULL,
    PRIMARY KEY (file, function, kind, cause)
);

-- Unmasked pairs of slot and operator at a step, with giving up.
CREATE TABLE valid_actions (
    part INTEGER NOT NULL,
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    worker INTEGER NOT NULL,
    least INTEGER NOT NULL,
    mean REAL NOT NULL,
    most INTEGER NOT NULL
);

-- A worker flushes about every two seconds. The last three columns are wall seconds.
CREATE TABLE timings (
    part INTEGER NOT NULL,
    step INTEGER NOT NULL,
    seconds REAL NOT NULL,
    worker INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    executions INTEGER NOT NULL,
    choosing REAL NOT NULL,
    executing REAL NOT NULL,
    recording REAL NOT NULL
);

-- goal, test and operands are those before the step.
CREATE TABLE steps (
    episode INTEGER NOT NULL REFERENCES episodes,
    number INTEGER NOT NULL,
    goal TEXT NOT NULL,
    test TEXT NOT NULL,
    operands TEXT NOT NULL,
    policy TEXT NOT NULL,  -- JSON: the likeliest actions
    edit TEXT NOT NULL,
    executions INTEGER NOT NULL,
    effect TEXT NOT NULL,
    reward REAL NOT NULL,
    value REAL NOT NULL,  -- the return that the network expected
    PRIMARY KEY (episode, number)
);
