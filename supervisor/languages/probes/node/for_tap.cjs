// Reads what each of tap's test files prints. The runner starts every file in a process of its own.
"use strict";
const { existsSync, writeFileSync } = require("fs");
const shared = require("./report.cjs");

const RESULT = /^(not )?ok \d+(?: - (.*?))?(?: # (SKIP|TODO|time=).*)?(?: \{)?$/i;
const CUT_SHORT = /^(child test left in queue|test unfinished|timeout!|test count)/;
const failedMark = (runner) => `/tmp/nightwarden-tap-${runner}`;

// A test's own assertions are indented, and come before its result. What explains a bare assertion comes after.
function* results(printed) {
  const lines = printed.split("\n");
  let start = 0;
  for (const [at, line] of lines.entries()) {
    const [found, failed, title = "", directive = ""] = RESULT.exec(line) || [];
    if (!found) continue;
    const inner = lines.slice(start, at).findIndex((each) => /^ +not ok/.test(each));
    const detail = lines.slice(inner < 0 ? at : start + inner).slice(0, 30);
    const outcome = /skip|todo/i.test(directive) ? "skip" : failed ? "fail" : "pass";
    yield [title, outcome, outcome === "fail" ? detail.join("\n").trim() : ""];
    start = at + 1;
  }
}

exports.inTestFile = (file) => {
  if (!shared.isChosen(file)) {
    require("fs").writeSync(1, "TAP version 13\n1..0 # SKIP\n");
    process.exit(0);
  }
  shared.detach();
  shared.emit("start");
  const checkAssert = shared.watchAssert();
  let [printed, crash] = ["", ""];
  const { write } = process.stdout;
  process.stdout.write = function (chunk) {
    printed += chunk;
    return write.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => (crash = shared.describe([error])));
  // tap prints its last lines from a listener of its own, and ours must come after it.
  const { emit } = process;
  process.emit = function (event) {
    const answer = emit.apply(this, arguments);
    if (event !== "exit") return answer;
    const cases = [...results(printed)];
    for (const [title, outcome, detail] of cases) {
      if (outcome === "fail" && CUT_SHORT.test(title)) shared.report(file, [], "broken", detail);
      else shared.report(file, [title], outcome, detail);
    }
    const hasPlan = /^1\.\.\d+/m.test(printed);
    if (!hasPlan && (crash || cases.length)) shared.report(file, [], "broken", crash || "It ended before its plan.");
    if (crash || cases.some(([, outcome]) => outcome === "fail")) writeFileSync(failedMark(process.env.NIGHTWARDEN_TAP), "");
    checkAssert();
    shared.emit("end");
    return answer;
  };
};

// Failed tests stay out of the exit code, and so does the coverage that a targeted run lacks.
exports.inRunner = () => {
  process.env.NIGHTWARDEN_TAP = process.env.NIGHTWARDEN_TAP || String(process.pid);
  process.env.TAP_BAIL = "0";
  process.on("exit", () => {
    if (shared.chosen || existsSync(failedMark(process.env.NIGHTWARDEN_TAP))) process.exitCode = 0;
  });
};
