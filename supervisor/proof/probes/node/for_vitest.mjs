// A reporter for Vitest. It reads the task tree, which has kept its shape while the reporter interface changed.
import shared from "./report.cjs";

const OUTCOMES = { pass: "pass", fail: "fail" };

function walk(file, task, titles) {
  const errors = task.result?.errors || [];
  const detail = shared.describe(errors);
  if (!task.tasks) return shared.report(file, titles, (!task.fails && OUTCOMES[task.result?.state]) || "skip", detail);
  if (errors.length) shared.report(file, [], "broken", detail);
  // A suite whose hook failed marks its tests as skipped. Left out, they count as failed with their file.
  const tasks = task.tasks.filter((inner) => !errors.length || inner.tasks || OUTCOMES[inner.result?.state]);
  for (const inner of tasks) walk(file, inner, [...titles, inner.name]);
}

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    shared.detach();
    shared.emit("start");
    for (const { config } of [vitest, ...(vitest.projects || [])]) {
      config.bail = 0;
      if (!config.browser?.enabled) config.setupFiles = [...new Set([...config.setupFiles, "/workspace/probes/node/vitest_setup.mjs"])];
    }
  }

  onTestRunEnd() {
    if (this.done) return;
    this.done = true;
    for (const file of this.vitest.state.getFiles()) walk(file.filepath, file, []);
    shared.end();
  }

  onFinished() {
    this.onTestRunEnd();
  }
}
