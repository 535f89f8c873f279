// Tables that sort, filter, and draw a long list a part at a time.

const ROWS_AT_ONCE = 200;
const COLLATOR = new Intl.Collator("en", { numeric: true });

/** The sorting and filter of each table, so that going back finds them as they were left. */
const TABLE_STATES = new Map();

function compare(one, other) {
  return typeof one === "string" ? COLLATOR.compare(one, other) : one - other;
}

/** Rows with no value for the column come last, either way. */
function sortedRows(rows, column, direction) {
  return rows
    .map((row) => [column.key(row), row])
    .sort(([a], [b]) =>
      a === null || b === null ? (a === null) - (b === null) : direction * compare(a, b),
    )
    .map(([, row]) => row);
}

/**
 * A column is `{title, cell(row), key(row), numeric}`, and sorts if it has a `key`. With `search`,
 * which gives a row's text, the table has a filter.
 */
function table(label, columns, rows, search = null) {
  const name = `${location.hash} ${label}`;
  const state = TABLE_STATES.get(name) ?? {
    column: -1,
    direction: 1,
    query: "",
    limit: ROWS_AT_ONCE,
  };
  TABLE_STATES.set(name, state);

  const body = h("tbody");
  const status = h("span.quiet", { role: "status" });
  const more = h("button", { click: showAll }, "Show all");
  const heads = columns.map((column, index) => {
    const title = column.key
      ? h("button", { click: () => sortBy(index) }, column.title)
      : column.title;
    return h(column.numeric ? "th.numeric" : "th", { scope: "col" }, title);
  });

  function drawRow(row) {
    const cells = columns.map((column) =>
      h(column.numeric ? "td.numeric" : "td", column.cell(row)),
    );
    return h("tr", cells);
  }

  function draw() {
    const query = state.query.trim().toLowerCase();
    let kept = query ? rows.filter((row) => search(row).toLowerCase().includes(query)) : rows;
    if (state.column >= 0) kept = sortedRows(kept, columns[state.column], state.direction);
    const drawn = kept.slice(0, state.limit);
    body.replaceChildren();
    filled(body, {}, drawn.map(drawRow));
    more.hidden = drawn.length === kept.length;
    const isPart = drawn.length < rows.length;
    status.textContent = isPart ? `${number(drawn.length)} of ${number(rows.length)} shown` : "";
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[state.column]?.setAttribute(
      "aria-sort",
      state.direction > 0 ? "ascending" : "descending",
    );
  }

  function sortBy(index) {
    state.direction = state.column === index ? -state.direction : 1;
    state.column = index;
    draw();
  }

  function showAll() {
    const first = body.children.length;
    state.limit = Infinity;
    draw();
    body.children[first].querySelector("a")?.focus();
  }

  function filter(event) {
    state.query = event.target.value;
    draw();
  }

  draw();
  const hint = `Filter ${label.toLowerCase()}`;
  const box = {
    type: "search",
    placeholder: `${hint} (/)`,
    "aria-label": hint,
    value: state.query,
  };
  return [
    search ? h("input", { ...box, input: filter }) : null,
    h("div.scroll", h("table", { "aria-label": label }, h("thead", h("tr", heads)), body)),
    h("p.more", status, " ", more),
  ];
}

function textColumn(title, pick, show = visible) {
  return { title, cell: (row) => show(pick(row)), key: pick };
}

function countColumn(title, pick) {
  const cell = (row) => (pick(row) ? number(pick(row)) : h("span.quiet", "0"));
  return { title, cell, key: pick, numeric: true };
}

function shareColumn(title, pick) {
  const key = (row) => (pick(row)[1] ? pick(row)[0] / pick(row)[1] : null);
  return { title, cell: (row) => share(pick(row)), key, numeric: true };
}

const FUNCTION_COLUMN = {
  title: "Function",
  cell: ({ fn }) => functionLink(fn),
  key: ({ fn }) => fn.name,
};

const GOAL_COLUMN = {
  title: "Goal",
  cell: (goal) => [
    code(goal.condition.text),
    h(`span.tag.${isTaken(goal.outcome) ? "full" : "none"}`, outcomeWord(goal)),
  ],
};

function lineColumn(pick) {
  return { title: "Line", cell: (row) => lineLink(row.fn, pick(row)), key: pick, numeric: true };
}
