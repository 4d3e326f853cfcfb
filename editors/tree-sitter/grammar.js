// Follows grammar/tspec.lalrpop. Tree-sitter reads a keyword as a name wherever the keyword cannot stand.

const separated = (rule) => seq(rule, repeat(seq(",", rule)));
const enclosed = (open, rule, close) => seq(open, optional(seq(separated(rule), optional(","))), close);
const clause = (...parts) => optional(seq(...parts));
const block = (...members) => seq("{", repeat(choice(...members)), "}");
const oneOf = (signs) => (signs.length > 1 ? choice(...signs) : signs[0]);
const name = ($) => field("name", $.identifier);
const action = ($) => field("action", $.identifier);
const body = ($, rule) => alias(rule, $.block);
const names = ($) => separated($.identifier);
const members = ($, open, close) =>
  choice(enclosed(open, $._expression, close), seq(open, $._expression, $.generator, close));
const covers = ($) => seq("covers", separated($.requirement_id));

const RELATIONS = ["==", "!=", "<", "<=", ">", ">=", "in", "is", "matches"];
/** From loosest to tightest. */
const ARITHMETIC = [["|"], ["^"], ["&"], ["<<", ">>"], ["+", "-"], ["*", "/", "%"]];

module.exports = grammar({
  name: "tspec",
  word: ($) => $._word,
  extras: ($) => [/[\s\uFEFF\u200B]/, $.comment],

  rules: {
    source_file: ($) =>
      repeat(choice(
        $.use, $.type_definition, $.constant, $.function, $.enum, $.record, $.action, $.observation,
        $.tag, $.requirement, $.strategy, $.machine, $.factors, $.log, $.event, $.rule, $.suite,
        $.cover, $.signal,
      )),

    use: ($) => seq("use", choice($._path, $.string)),
    cover: ($) => seq("cover", names($)),
    type_definition: ($) => seq("type", name($), "=", $._type),
    constant: ($) => seq("const", name($), clause(":", $._type), "=", $._expression),
    function: ($) => seq("fn", name($), $.fields, "->", $._type, "=", $._expression),
    enum: ($) => seq("enum", name($), enclosed("{", $.variant, "}")),
    variant: ($) => seq(name($), clause("=", $._expression)),
    record: ($) => seq("record", name($), enclosed("{", $.field, "}")),
    action: ($) =>
      seq("action", name($), optional($.fields), clause("->", $.fields),
        clause("raises", separated(field("exception", $.identifier))), clause("every", $._term),
        clause("is", names($)), clause("needs", names($)), repeat($.require)),
    signal: ($) => seq("signal", name($), ":", $._type, "for", action($), "=", $._expression),
    require: ($) => seq("require", $._expression),
    observation: ($) => seq("observe", name($), ":", $._type),
    tag: ($) => seq("tag", name($), clause("is", names($))),
    fields: ($) => enclosed("(", $.field, ")"),
    field: ($) => seq(name($), ":", $._type, clause("=", $._expression)),
    arguments: ($) => enclosed("(", $.argument, ")"),
    argument: ($) => seq(name($), ":", $._expression),
    _path: ($) => seq($.identifier, repeat(seq(".", $.identifier))),
    _type: ($) => choice($.named_type, $.range_type, $.applied_type, $.optional_type),
    named_type: ($) => $._term,
    range_type: ($) => seq($._term, "..=", $._term, clause("step", $._term)),
    applied_type: ($) => seq(name($), "<", separated($._type_argument), ">"),
    optional_type: ($) => seq($._type, "?"),
    // No shift can stand here, so `>>` is read as two closing brackets.
    _type_argument: ($) =>
      choice(
        alias($._named_argument, $.named_type), alias($._range_argument, $.range_type), $.applied_type,
        alias($._optional_argument, $.optional_type),
      ),
    _named_argument: ($) => $._bound,
    _range_argument: ($) => seq($._bound, "..=", $._bound, clause("step", $._bound)),
    _optional_argument: ($) => seq($._type_argument, "?"),
    _bound: ($) =>
      choice(
        $.number, $.identifier, $.list, $.call_expression, seq("(", $._expression, ")"),
        prec(13, seq("-", $._bound)), prec.left(14, seq($._bound, ".", $.identifier)),
        prec.left(11, seq($._bound, choice("+", "-", "*", "/", "%"), $._bound)),
      ),

    requirement: ($) =>
      seq("requirement", $.requirement_id, clause("for", action($)), clause("is", names($)),
        clause("refines", separated($.requirement_id)), optional(body($, $._clauses))),
    _clauses: ($) => block($.string, seq("given", $.step), seq(choice("when", "then", "else"), $._expression), $.waiver),
    waiver: ($) => seq("waive", $.string),
    step: ($) =>
      seq(
        choice(
          seq("call", action($), clause(".", $.identifier), optional($.arguments)),
          seq("confirm", $.string), seq("wait", $._expression), seq("check", names($)),
        ),
        clause("as", $.string), clause("expect", $._expression),
      ),
    suite: ($) => seq("suite", $.string, body($, $._tests)),
    _tests: ($) => block($.test),
    test: ($) => seq("test", $.string, optional(covers($)), body($, $._steps)),
    _steps: ($) => block($.step),
    strategy: ($) => seq("strategy", name($), body($, $._strategy_members)),
    _strategy_members: ($) =>
      block(
        seq("when", $.pattern),
        seq("then", choice("before", "after", "finally"), $.identifier, $.step),
        seq("then", "try", $.argument),
        seq("then", "tag", $.identifier, $.identifier),
      ),

    machine: ($) => seq(optional("parallel"), "machine", name($), body($, $._machine_members)),
    _machine_members: ($) =>
      block(
        $.variable, $.state, $.transition, seq(choice("always", "invariant"), $._expression),
        $.cover, seq("reset", "cost", $._expression), seq(choice("limit", "walk"), $._expression, "steps"),
      ),
    variable: ($) => seq(optional("bounded"), "var", name($), ":", $._type, clause("=", $._expression)),
    state: ($) =>
      seq(optional("initial"), optional("final"), optional("parallel"), "state", name($),
        clause("expect", $._expression), optional(body($, $._machine_members))),
    transition: ($) =>
      seq(
        choice("any", separated(field("state", $.identifier))), "->", choice("same", field("state", $.identifier)),
        optional(choice("auto", seq("on", "wait", "(", $._expression, ")"), seq("on", action($), optional($.arguments)))),
        clause("when", $._expression), clause("do", separated($.assignment)), clause("expect", $._expression),
        optional(covers($)), clause("cost", $._expression), optional($.waiver),
      ),
    assignment: ($) =>
      seq($.identifier, repeat(choice(seq(".", field("part", $.identifier)), seq("[", $._expression, "]"))),
        choice("=", "+=", "-="), $._expression),

    factors: ($) => seq("factors", name($), clause("for", action($)), body($, $._factors_members)),
    _factors_members: ($) =>
      block(
        $.factor, $.require, seq("strength", $._expression, clause("for", separated($._path))),
        seq("include", alias($._levels, $.arguments)), seq("design", $.identifier),
      ),
    _levels: ($) => enclosed("(", alias($._level, $.argument), ")"),
    _level: ($) => seq(field("name", $._path), ":", $._expression),
    factor: ($) => seq("factor", field("name", $._path), ":", $._type, clause("invalid", $.list)),

    log: ($) => seq("log", name($), body($, $._log_members)),
    _log_members: ($) =>
      block(
        seq("from", separated($.string)), seq("time", $._path, clause("in", $._expression)),
        seq(choice("line", "reorder"), $._expression), seq("columns", names($)), seq(choice("dbc", "encoding"), $.string),
        "restarts", $.event, seq("call", action($), optional($.arguments), clause("when", $._expression)),
      ),
    event: ($) => seq("event", name($), optional($.fields), clause("when", $._expression)),
    rule: ($) =>
      seq(optional("optional"), "rule", name($),
        repeat(choice(
          $.generator, seq("per", $._path), seq("group", $.identifier), seq("priority", $._expression), covers($),
        )),
        body($, $._rule_members)),
    _rule_members: ($) =>
      block(
        seq("when", $.pattern), seq("then", $.expectation), seq("then", "check", $._expression),
        seq("then", "emit", $.identifier, optional($.arguments)), seq("follow", $.identifier),
      ),
    expectation: ($) =>
      seq(
        choice("expect", "forbid"),
        optional(choice("earlier", seq(choice(seq("at", choice("least", "most")), "exactly"), $._expression, "of"))),
        $.pattern,
        optional(choice(
          seq(choice("within", "after"), $._expression), seq("between", $._term, "and", $._expression),
          seq("every", $._expression, "tolerance", $._expression),
        )),
        clause("until", $.pattern),
      ),
    pattern: ($) => seq(clause(name($), ":"), field("event", $.identifier), clause("where", $._expression)),

    _expression: ($) => choice($._term, $.if_expression, $.not_expression, $.condition),
    if_expression: ($) => prec.right(seq("if", $._expression, "then", $._expression, "else", $._expression)),
    not_expression: ($) => prec(4, seq("not", $._expression)),
    condition: ($) =>
      choice(
        prec.right(1, seq($._expression, "implies", $._expression)),
        prec.left(2, seq($._expression, "or", $._expression)),
        prec.left(3, seq($._expression, "and", $._expression)),
        prec.left(5, seq($._expression, choice(...RELATIONS, seq("not", "in")), $._expression)),
        prec.left(6, seq($._expression, "..=", $._expression)),
      ),
    _term: ($) =>
      choice(
        $.number, $.string, $.boolean, $.identifier, $.list, $.call_expression, $.member_expression,
        $.set, $.map, $.record_expression, $.index_expression, $.negation, $.arithmetic, seq("(", $._expression, ")"),
      ),
    arithmetic: ($) => choice(...ARITHMETIC.map((signs, level) => prec.left(7 + level, seq($._term, oneOf(signs), $._term)))),
    negation: ($) => prec(13, seq("-", $._term)),
    member_expression: ($) => prec(14, seq($._term, ".", name($))),
    index_expression: ($) => prec(14, seq($._term, "[", $._expression, "]")),
    call_expression: ($) => seq(name($), members($, "(", ")")),
    record_expression: ($) => seq(name($), "(", separated($.argument), optional(","), ")"),
    list: ($) => members($, "[", "]"),
    set: ($) => members($, "{", "}"),
    map: ($) => seq("{", choice(seq(separated($.entry), optional(",")), seq($.entry, $.generator)), "}"),
    entry: ($) => seq($._expression, ":", $._expression),
    generator: ($) => seq("for", name($), "in", $._expression, clause("where", $._expression)),

    boolean: () => choice("true", "false"),
    identifier: ($) => choice($._word, /`[^`\n]*`/),
    _word: () => /[_\p{XID_Start}]\p{XID_Continue}*/,
    requirement_id: () => /#[\p{XID_Continue}.-]*\p{XID_Continue}/,
    number: () => /0x[0-9a-fA-F_]+|\d([eE][+-]\d|\.\d|\p{XID_Continue})*/,
    string: () => token(choice(/b?"([^"\\]|\\(.|\n))*"/, /r"[^"]*"/, /r#"([^"]|"+[^"#])*"+#/, /r##"([^"]|("#?)+[^"#])*("#?)*"##/)),
    comment: () => token(choice(/\/\/[^\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),
  },
});
