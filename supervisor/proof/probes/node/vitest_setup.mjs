import { createRequire } from "node:module";
import { afterAll } from "vitest";

const check = createRequire("/")("/workspace/probes/node/check_expect.cjs");
afterAll(() => check());
