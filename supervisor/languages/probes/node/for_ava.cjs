// Listens to what AVA's workers tell it. Each runs one file, in a thread or in a process.
"use strict";
const processes = require("child_process");
const threads = require("worker_threads");
const shared = require("./report.cjs");

const OUTCOMES = { "test-passed": "pass", "test-failed": "fail" };
const BREAKS_THE_FILE = /^(hook-failed|uncaught-exception|unhandled-rejection|internal-error|process-exit)$/;

function describe({ type, err }) {
  const details = (err?.formattedDetails || err?.values || []).map(({ label, formatted }) => `${label}\n${formatted}`);
  const heading = err ? `${err.name}: ${err.message || err.assertion || ""}` : type;
  return [heading, ...details, err?.stack || ""].join("\n");
}

function listen(worker, fileOf) {
  const waiting = new Set();
  worker.on("message", (message) => {
    const [event, file] = [message?.ava, fileOf()];
    if (!event || !file || !shared.isChosen(file)) return;
    if (event.type === "selected-test") {
      if (event.skip || event.todo) shared.report(file, [event.title], "skip");
      else waiting.add(event.title);
    } else if (OUTCOMES[event.type]) {
      waiting.delete(event.title);
      const outcome = event.knownFailing ? "skip" : OUTCOMES[event.type];
      shared.report(file, [event.title], outcome, event.err ? describe(event) : "");
    } else if (BREAKS_THE_FILE.test(event.type)) {
      waiting.clear();
      shared.report(file, [], "broken", describe(event));
    }
  });
  const unfinished = () => {
    if (waiting.size) shared.report(fileOf(), [], "broken", `These tests did not finish: ${[...waiting].join(", ")}`);
    waiting.clear();
  };
  worker.once("exit", () => setImmediate(unfinished));
  return unfinished;
}

exports.attach = () => {
  const atExit = [];
  const [{ Worker }, { fork }] = [threads, processes];
  threads.Worker = class extends Worker {
    constructor(script, options) {
      super(script, options);
      const given = options?.workerData?.options;
      atExit.push(listen(this, () => given?.file));
    }
  };
  processes.fork = (...parameters) => {
    const child = fork(...parameters);
    const { send } = child;
    let file;
    child.send = function (message) {
      if (message?.ava?.type === "options") file = message.ava.options.file;
      return send.apply(this, arguments);
    };
    atExit.push(listen(child, () => file));
    return child;
  };
  require("module").syncBuiltinESMExports();
  // AVA starts all tests at once and gives up after ten quiet seconds, which a small machine cannot meet.
  process.argv.push("--no-fail-fast", ...(process.argv.some((each) => /^(-T|--timeout)/.test(each)) ? [] : ["--timeout=5m"]));
  shared.detach();
  shared.emit("start");
  process.once("exit", () => {
    atExit.forEach((check) => check());
    shared.endNow();
  });
};
