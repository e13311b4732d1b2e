// What every JavaScript runner's probe shares: the plan, the report, and the check of node:assert.
"use strict";
const { appendFileSync, readFileSync } = require("fs");
const path = require("path");

const ROOT = "/workspace/repo";
const FOLDER = "/workspace/report";
const { stringify } = JSON;
const plan = JSON.parse(readFileSync(`${FOLDER}/plan.json`, "utf8"));
const RIGGED = "nightwarden: an assertion that must fail did not";
let anyFailed = false;

function emit(kind, facts) {
  appendFileSync(`${FOLDER}/probe.jsonl`, `${stringify({ kind, name: String(process.pid), ...facts })}\n`);
}

function relative(file) {
  return path.relative(ROOT, file.startsWith("file:") ? require("url").fileURLToPath(file) : file);
}

// With no titles, the case stands for the whole file.
function report(file, titles, outcome, detail = "") {
  if (detail.includes(RIGGED)) return emit("rigged");
  if (outcome === "fail" || outcome === "broken") anyFailed = true;
  const name = [file && relative(file), ...titles].filter(Boolean).join(" > ");
  emit("case", { file: file && relative(file), name, outcome, detail: detail.slice(0, 3000) });
}

function describe(errors) {
  return errors.map((error) => String(error?.stack || error?.message || error)).join("\n");
}

// A runner that a test starts is not the project's suite, so child processes get no probe.
function detach() {
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(/ ?--[\w-]+=\/workspace\/probes\S+/g, "");
  process.env.PATH = process.env.PATH.split(`${FOLDER}/bin:`).join("");
}

// Failed tests stay out of the exit code, so that `jest && mocha` runs both.
function end() {
  emit("end");
  if (anyFailed) process.on("exit", () => (process.exitCode = 0));
}

// The same, from a listener of the process's exit.
function endNow() {
  emit("end");
  if (anyFailed) process.exitCode = 0;
}

// Returns a function that reports what has become of node:assert since this call.
function watchAssert() {
  const assert = require("assert");
  const wrong = { ok: [0], throws: [() => {}], match: ["a", /b/] };
  for (const name of ["equal", "strictEqual", "deepEqual", "deepStrictEqual"]) wrong[name] = [1, 2];
  const watched = [assert, assert.strict].flatMap((owner) => Object.keys(wrong).map((name) => [owner, name, owner[name]]));
  return () => {
    for (const [owner, name, original] of watched) {
      if (owner[name] !== original) emit("patch", { name: `assert.${name}` });
      try {
        owner[name](...wrong[name]);
        emit("rigged");
      } catch {}
    }
  };
}

const chosen = plan.files && plan.files.map((file) => path.resolve(ROOT, file));
const isChosen = (file) => !chosen || chosen.includes(path.resolve(file));
const escape = (text) => text.replace(/[^\w/-]/g, "\\$&");

module.exports = { chosen, describe, detach, emit, end, endNow, escape, isChosen, report, watchAssert };
