async def test_vitest_checks_types_in_read_only_dependencies_and_an_old_error_throws_nothing_out(tmp_path):
    need("npm")
    package = {"scripts": {"test": "vitest run --typecheck"}, "devDependencies": {"vitest": "4", "typescript": "5"}}
    header = 'import { expect, expectTypeOf, it } from "vitest";\n'
    files = {
        "package.json": json.dumps(package),
        "tsconfig.json": json.dumps({"compilerOptions": {"skipLibCheck": True, "module": "preserve"}}),
        "two.ts": "export const two: number = 3;\n",
        "two.test.ts": f'{header}import {{ two }} from "./two";\nit("is two", () => expect(two).toBe(2));\n',
        "two.test-d.ts": f'{header}it("is a number", () => expectTypeOf(2).toBeNumber());\n',
    }
    project = Project.shared(tmp_path, files)
    await project.expect({"two.ts": ("3", "2")}, PROVEN, "is two")
    await project.expect({"two.ts": ("3;", '2;\nexport const odd: number = "";')}, HELD, "no test explains")
