// The frame of the page. The part of the address after `#` says what is shown in it.

const main = h("main");
const tabs = [
  link("#", "Overview"),
  ...Object.entries(LISTS)
    .filter(([name]) => name !== "mutants" || HAS_MUTANTS)
    .map(([name, { title, rows }]) =>
      link(`#list=${name}`, title, h("span.count", number(rows(FUNCTIONS).length))),
    ),
];

function pageFor(address) {
  const file = RESULT.files[Number(address.get("file") ?? -1)];
  const fn = file?.functions[Number(address.get("function") ?? -1)];
  if (fn) return functionPage(fn);
  const test = Number(address.get("test") ?? -1);
  if (file) return file.tests[test] ? testPage(file, test) : filePage(file);
  return Object.hasOwn(LISTS, address.get("list"))
    ? listPage(LISTS[address.get("list")])
    : overviewPage();
}

function show(event) {
  const address = new URLSearchParams(location.hash.slice(1));
  main.replaceChildren();
  filled(main, {}, pageFor(address));
  for (const tab of tabs) tab.setAttribute("aria-current", tab.hash === location.hash);
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · a3c_cov`;
  const target = document.getElementById(`line-${address.get("line")}`);
  if (target) {
    target.classList.add("target");
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "center" });
  } else if (event) {
    heading.tabIndex = -1;
    heading.focus();
    scrollTo(0, 0);
  }
}

/** Move to the next outcome in the source that is not covered, or to the one before. */
function stepToUncovered(backwards) {
  const buttons = [...main.querySelectorAll(".listing button.none")];
  if (backwards) buttons.reverse();
  const side = backwards ? Node.DOCUMENT_POSITION_PRECEDING : Node.DOCUMENT_POSITION_FOLLOWING;
  const next = buttons.find(
    (button) => document.activeElement.compareDocumentPosition(button) & side,
  );
  (next ?? buttons[0])?.focus();
}

const KEYS = {
  "/": () => main.querySelector("input")?.focus(),
  n: () => stepToUncovered(false),
  p: () => stepToUncovered(true),
};

function onKey(event) {
  const isTyping = event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey;
  if (!isTyping && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

const key = (name) => h("kbd", name);

document.body.append(
  h(
    "header",
    h("b", "a3c_cov"),
    h("nav", tabs),
    h("button", { click: switchTheme }, "Light / dark"),
  ),
  main,
  h(
    "footer.quiet",
    "Keys: ",
    key("/"),
    " filter · ",
    key("n"),
    " ",
    key("p"),
    " next and previous uncovered outcome",
  ),
);
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
