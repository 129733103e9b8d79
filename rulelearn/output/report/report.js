"use strict";

// Applying the rules, as engine/cover.py does. A cell is null when it is missing, and otherwise
// the list of what it may equal: the text "2" equals the word "2" and the number 2.

const ORDERS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function compare(cell, { operator, values }) {
  if (operator in ORDERS) return ORDERS[operator](cell[0], values[0]);
  return cell.some((meaning) => values.includes(meaning)) === (operator === "=");
}

function holds(test, cells) {
  if (test.any) return test.any.some((branch) => branch.every((part) => holds(part, cells)));
  if (test.votes) {
    const score = test.votes.reduce((sum, [vote, weight]) => sum + weight * holds(vote, cells), 0);
    return compare([score], test);
  }
  return cells[test.field] === null ? test.gap : compare(cells[test.field], test);
}

function decidingRule(model, cells) {
  const passes = model.tests.map((test) => holds(test, cells));
  return model.rules.findIndex((rule) => rule.tests.every((place) => passes[place]));
}

// Reading what was typed. What might be read in two ways, such as 1,200, is not read at all.

const NUMBER = /^[-+]?(?!0\d)(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const UNREADABLE = undefined;
const ANYTHING_ELSE = "other";

function readNumber(text) {
  const spelt = text.replaceAll("−", "-");
  return NUMBER.test(spelt) && Number.isFinite(Number(spelt)) ? Number(spelt) : NaN;
}

function readCell(model, field, control) {
  if (!control.validity.valid) return UNREADABLE;
  if (field.input === "menu" && control.value === ANYTHING_ELSE) return [];
  const text = (field.input === "menu" ? field.choices[control.value] ?? "" : control.value).trim();
  if (text === "" || text === "?") return null;
  const number = readNumber(text);
  if (field.input !== "number") return Number.isNaN(number) ? [text] : [text, number];
  if (model.missingMarks.includes(text)) return null;
  return Number.isNaN(number) ? UNREADABLE : [number];
}

// The form. Text goes into the page only as text nodes.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function makeControl(field, place, form) {
  if (field.input === "menu") {
    const choices = field.choices.map((choice, index) => new Option(choice, index));
    const rest = [new Option("(anything else)", ANYTHING_ELSE), new Option("(missing)", "")];
    return make("select", {}, ...choices, ...rest);
  }
  if (field.input === "date") return make("input", { type: "date", max: "9999-12-31" });
  const input = make("input", { type: "text", placeholder: "missing", spellcheck: false });
  if (field.choices) {
    const list = make("datalist", { id: `choices-${place}` });
    for (const choice of field.choices) list.append(new Option("", choice));
    form.append(list);
    input.setAttribute("list", list.id);
  }
  return input;
}

function fill(field, control, text) {
  control.value = field.input === "menu" && text ? field.choices.indexOf(text) : text;
}

function describeRule(model, index) {
  const rule = model.rules[index];
  const { name, colour } = model.classes[rule.says];
  const answer = make("span", { className: "class", id: "answer" }, name);
  answer.style.setProperty("--colour", colour);
  const id = `rule-${index + 1}`;
  const title = rule.tests.length ? `Rule ${index + 1}` : "The ELSE rule";
  const link = document.getElementById(id) ? make("a", { href: `#${id}` }, title) : title;
  const reasons = rule.tests.map((place) => {
    const [subject, claim] = model.tests[place].words;
    return make("li", {}, make("b", {}, subject), ` ${claim}`);
  });
  const [right, cover] = [rule.cover - rule.errors, rule.cover].map((n) => n.toLocaleString("en"));
  const record = rule.cover
    ? `In this data it is right on ${right} of the ${cover} that it decides.`
    : "It decides no row of this data.";
  return [
    answer,
    make("p", {}, link, rule.tests.length ? " fires, because:" : " fires, as no other holds."),
    make("ul", {}, ...reasons),
    make("p", { className: "note" }, record),
  ];
}

function showVerdict(model, controls) {
  const cells = model.fields.map((field, place) => readCell(model, field, controls[place]));
  controls.forEach((control, place) => (control.ariaInvalid = cells[place] === UNREADABLE));
  const unread = model.fields[cells.indexOf(UNREADABLE)];
  const index = unread ? -1 : decidingRule(model, cells);
  const verdict = document.getElementById("verdict");
  verdict.dataset.rule = unread ? "" : index + 1;
  if (unread) {
    const wanted = unread.input === "date" ? "a whole date" : "a plain number, such as 1200.5";
    verdict.replaceChildren(make("p", { className: "bad" }, `${unread.name} needs ${wanted}.`));
  } else if (index < 0) {
    verdict.replaceChildren(make("p", {}, "No rule holds, so the model gives no answer."));
  } else {
    verdict.replaceChildren(...describeRule(model, index));
  }
}

function startForm(model) {
  const form = document.getElementById("fields");
  const controls = model.fields.map((field, place) => {
    const control = makeControl(field, place, form);
    form.append(make("label", {}, make("span", {}, field.name), control));
    return control;
  });
  const enter = (texts) => {
    model.fields.forEach((field, place) => fill(field, controls[place], texts[place] ?? ""));
    showVerdict(model, controls);
  };
  let shown = 0;
  form.oninput = () => showVerdict(model, controls);
  form.onsubmit = (event) => event.preventDefault();
  document.getElementById("clear-case").onclick = () => enter([]);
  document.getElementById("next-case").onclick = () => {
    enter(model.cases[++shown % model.cases.length]);
  };
  enter(model.cases[0]);
}

for (const button of document.querySelectorAll("button[data-open]")) {
  button.onclick = () => {
    const branches = button.closest("section").querySelectorAll("details");
    branches.forEach((branch, place) => (branch.open = !place || button.dataset.open === "true"));
  };
}

const modelData = document.getElementById("model");
if (modelData) startForm(JSON.parse(modelData.textContent));
