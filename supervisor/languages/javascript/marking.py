"""How JavaScript and TypeScript source records which of its statements run."""

from dataclasses import replace

from supervisor.languages.grammar import Marking

_QUERY = r"""
    (program (_) @statement)
    (statement_block (_) @statement)
    (switch_case ":" (_) @statement)
    (switch_default (_) @statement)
    [(if_statement consequence: (_) @lone) (else_clause (_) @lone) (for_statement body: (_) @lone)
     (for_in_statement body: (_) @lone) (while_statement body: (_) @lone) (do_statement body: (_) @lone)]
    (arrow_function body: (_) @expression)
    [(function_declaration body: (_) @body) (generator_function_declaration body: (_) @body)
     (function_expression body: (_) @body) (generator_function body: (_) @body) (arrow_function body: (_) @body)
     (method_definition body: (_) @body)] @function
    [(catch_clause) (switch_case) (switch_default)] @clause
    (comment) @comment
    [(hash_bang_line) (import_statement) (empty_statement) (expression_statement . (string) .)
     (export_statement source: (_)) (export_statement (export_clause))] @inert
    (program (_ (variable_declarator value: (call_expression function: (identifier) @callee))) @inert
        (#eq? @callee "require"))
    (hash_bang_line) @prologue
"""
_TYPES = "(interface_declaration) (type_alias_declaration) (ambient_declaration) (function_signature)"

JAVASCRIPT_MARKING = Marking(
    query=_QUERY,
    opening="",
    # Where it cannot record, as in a browser or on a mocked disk, it throws. That makes the lines unknown, not unrun.
    closing="""
function $mark(name) {
  if ($mark[name]) return;
  if (globalThis.Deno) {
    globalThis.Deno.writeTextFileSync("$prefix" + name, ""); // a link would need leave to write anywhere
  } else {
    const host = globalThis.process;
    const fs = host.getBuiltinModule ? host.getBuiltinModule("fs") : module.require("fs");
    fs.readlinkSync("/proc/self").toString();
    try {
      fs.symlinkSync("ran", "$prefix" + name);
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
  }
  $mark[name] = true;
}
$mark($loaded);
""",
    unchecked="// @ts-nocheck\n/* eslint-disable */",
    early_return="if (globalThis) return $value",
    nothing="void 0",
    empty_list="[]",
)
# A gutted function keeps its inferred type, or else a runner that checks types would refuse the tests that call it.
TYPESCRIPT_MARKING = replace(
    JAVASCRIPT_MARKING,
    query=f"{_QUERY} [{_TYPES} (export_statement [{_TYPES}])] @inert",
    nothing="void 0 as never",
    empty_list="[] as never",
)
