// A set-up file for Jest and Vitest: after each test file, `expect` must still be able to fail.
const current = () => globalThis.expect || globalThis[Symbol.for("expect-global")];

module.exports = function check() {
  const wrong = { toBe: 2, toEqual: 2, toStrictEqual: 2, toBeNull: undefined, toBeFalsy: undefined };
  const passes = ([matcher, value]) => {
    try {
      current()(1)[matcher](...(value ? [value] : []));
      return true;
    } catch {
      return false;
    }
  };
  if (Object.entries(wrong).some(passes)) throw new Error("nightwarden: an assertion that must fail did not");
};

if (typeof jest !== "undefined" && typeof afterAll === "function") afterAll(module.exports);
