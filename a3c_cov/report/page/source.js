// Source listings, with each condition's outcomes beside its line, and the page of a file.

/** A listing is laid out in blocks of this many lines, and only those on screen cost anything. */
const BLOCK_LINES = 100;

function testDetails(file, index) {
  const { input, expected } = file.tests[index];
  return [
    h("p", "Covered by ", testLink(file, index)),
    h("pre", visible(input.call)),
    expected && h("pre.quiet", visible(expected)),
  ];
}

function goalDetails({ fn, outcome }) {
  if (outcome.test !== null) {
    const others = outcome.hits - 1;
    return [testDetails(fn.file, outcome.test), others > 0 && h("p.quiet", `and ${counted(others, "other test")}`)];
  }
  const lead = outcome.existing ? "No test was written: " : "Not covered: ";
  return [h("p", lead, prose(outcome.reason)), outcome.closest && h("pre", visible(outcome.closest.call))];
}

/** A button that opens, under its line, the test that takes an outcome or the reason why none does. */
function outcomeButton(goal) {
  const taken = isTaken(goal.outcome);
  const word = outcomeWord(goal);

  function toggle({ currentTarget: button }) {
    const line = button.closest(".line");
    const wasOpen = button.getAttribute("aria-expanded") === "true";
    line.querySelector("[aria-expanded=true]")?.setAttribute("aria-expanded", "false");
    line.querySelector(".details")?.remove();
    button.setAttribute("aria-expanded", !wasOpen);
    if (!wasOpen) line.append(h("div.details", goalDetails(goal)));
  }

  const label = `${goal.condition.text}: ${word}, ${taken ? "covered" : "not covered"}`;
  const attributes = { click: toggle, "aria-expanded": "false", "aria-label": label };
  return h(`button.tag.${taken ? "full" : "none"}`, attributes, `${taken ? "✓" : "✗"} ${word}`);
}

function conditionChips({ fn, ...condition }) {
  const buttons = condition.outcomes.map((outcome) => outcomeButton({ fn, condition, outcome }));
  return h("div.condition", condition.kind === "entry" ? functionLink(fn) : code(condition.text), buttons);
}

function listing(file, first, last) {
  const conditions = Map.groupBy(itemsOf(file.functions, "conditions"), ({ line }) => line);
  const run = new Set(file.lines_run);
  const missed = new Set(file.lines_missed);

  function drawLine(text, line) {
    const here = conditions.get(line) ?? [];
    const outcomes = here.flatMap((condition) => condition.outcomes);
    const isMissed = missed.has(line) && !file.functions.some((fn) => fn.with_existing);
    const known = run.has(line) ? ".full" : isMissed ? ".none" : "";
    const state = here.length ? `.${level([outcomes.filter(isTaken).length, outcomes.length])}` : known;
    return h(
      `div.line${state}`,
      { id: `line-${line}`, tabindex: -1 },
      h("span.number", String(line)),
      h("code.text", visible(text)),
      here.length > 0 && h("div.conditions", here.map(conditionChips)),
    );
  }

  const lines = file.source.slice(first - 1, last).map((text, index) => drawLine(text, first + index));
  const blocks = [];
  for (let at = 0; at < lines.length; at += BLOCK_LINES) {
    blocks.push(h(at ? "div.later" : "div", lines.slice(at, at + BLOCK_LINES)));
  }
  const help = "Choose an outcome for the test that covers it, or the reason why none does.";
  return section("Source", h("p.quiet", help), h("div.listing", blocks));
}

function testsSection(file, shown) {
  const rows = file.tests.map((test, index) => ({ index, ...test }));
  const columns = [
    textColumn("Test", (test) => test.name, code),
    textColumn("Calls", (test) => test.input.call, code),
    textColumn("Expects", (test) => test.expected, (text) => h("code.lines", visible(text))),
  ];
  const rowAttributes = ({ index }) => ({ id: `test-${index}`, tabindex: -1 });
  return rows.length > 0 && section("Tests", table("Tests", columns, rows, { rowAttributes, shown }));
}

function filePage(file, test) {
  const written = file.test_file && ["Tests in ", fileLink(file.test_file), " · "];
  const unjudged = file.unjudged_mutants > 0 && ` · ${counted(file.unjudged_mutants, "mutant")} not judged`;
  return [
    h("h1", visible(file.path)),
    h("p.quiet", written, `branches counted by ${file.meter}`, unjudged),
    cards(file.functions, file.tests.length),
    listSection("Notes", file.notes.map(prose)),
    listSection("Stubbed in the tests", file.stubs.map(code)),
    changesSection([file]),
    functionsSection(file.functions, false),
    listing(file, 1, file.source.length),
    testsSection(file, test),
    progressSection([file]),
  ];
}
