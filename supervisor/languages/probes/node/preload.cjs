// Loaded into every Node process of a check. It attaches the probe for whichever runner this process turns out to be.
"use strict";
const Module = require("module");
const path = require("path");

const main = process.argv[1] || "";
const shared = () => require("./report.cjs");
const beside = (name) => path.join(__dirname, name);

// `node --test` runs each file in a process of its own, and counts one that exits with 0 half-way as passed.
function inTestFile() {
  const { detach, emit, isChosen, watchAssert } = shared();
  if (!isChosen(main)) process.exit(0);
  detach();
  emit("start");
  const checkAssert = watchAssert();
  let drained = process.execArgv.includes("--test-force-exit");
  process.once("beforeExit", () => (drained = true));
  process.once("exit", (code) => {
    checkAssert();
    if (drained || code) emit("end");
  });
}

function inVitest() {
  const files = (shared().chosen || []).map((file) => path.relative(".", file));
  const options = files.length && !process.argv.includes("--passWithNoTests") ? ["--passWithNoTests=true"] : [];
  process.argv.push(...options, "--reporter=default", `--reporter=${beside("for_vitest.mjs")}`, ...files);
}

function inPlaywright() {
  const { chosen, escape } = shared();
  process.env.PW_TEST_REPORTER = beside("for_playwright.cjs");
  if (chosen) process.argv.splice(3, 0, ...chosen.map(escape), "--pass-with-no-tests");
}

// Jest and Mocha are started in many ways, but always load these modules.
function awaitRunner() {
  const load = Module._load;
  Module._load = function (request, parent) {
    const exported = load.apply(this, arguments);
    if (request === "jest-config") return require("./for_jest.cjs").attach(exported);
    if (/^\.\/runner(\.c?js)?$/.test(request) && /mocha\/lib\/mocha\.c?js$/.test(parent?.filename)) {
      require("./for_mocha.cjs").attach(exported.Runner || exported);
    }
    return exported;
  };
}

if (require("worker_threads").isMainThread) {
  if (process.env.NODE_TEST_CONTEXT) inTestFile();
  else if (process.env.TAP_CHILD_ID) require("./for_tap.cjs").inTestFile(main);
  else if (/\/(\.bin\/tap|tap\/(bin\/run|dist\/esm\/run)\.m?js)$/.test(main)) require("./for_tap.cjs").inRunner();
  else if (/\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/.test(main)) require("./for_ava.cjs").attach();
  else if (/\/vitest(\.mjs)?$/.test(main)) inVitest();
  else if (/\/playwright(-core|\/test)?(\/cli\.js)?$/.test(main) && process.argv[2] === "test") inPlaywright();
  // Yarn puts a `node` of its own first on the PATH, which starts this path.
  else if (/\/yarn(pkg)?(-[\d.]+)?(\.c?js)?$/.test(main)) process.execPath = "/workspace/report/bin/node";
  else awaitRunner();
}
