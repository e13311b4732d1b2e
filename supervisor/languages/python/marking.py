"""How Python source records which of its statements run."""

from supervisor.languages.grammar import Marking

MARKING = Marking(
    query="""
        (module (_) @statement)
        (block (_) @statement)
        (function_definition body: (_) @body) @function
        [(elif_clause) (except_clause) (case_clause)] @clause
        (comment) @comment
        [(import_statement) (import_from_statement) (future_import_statement)] @inert
        (expression_statement . [(string) (concatenated_string) (ellipsis)] .) @inert
        [(comment) (future_import_statement) (expression_statement . [(string) (concatenated_string)] .)] @prologue
    """,
    # Tests replace `open` and the functions of `os` with mocks, but not this one.
    opening="""\
def $mark(name, seen={*()}, link=__import__("posix").symlink):
    if name not in seen:
        seen.add(name)
        try:
            link("ran", "$prefix" + name)
        except FileExistsError:
            pass
$mark($loaded)""",
    empty_list="[]",
)
