(identifier) @variable
(comment) @comment
(string) @string
(number) @number
(boolean) @constant.builtin
(requirement_id) @label

(named_type (identifier) @type)
(type_definition name: (identifier) @type)
(enum name: (identifier) @type)
(record name: (identifier) @type)
(record_expression name: (identifier) @type)
(applied_type name: (identifier) @type)
(action exception: (identifier) @type)
(machine name: (identifier) @type)
(factors name: (identifier) @type)
(log name: (identifier) @type)
(event name: (identifier) @type)
(pattern event: (identifier) @type)
(variant name: (identifier) @constant)
(state name: (identifier) @constant)
(transition state: (identifier) @constant)
(function name: (identifier) @function)
(action name: (identifier) @function)
(rule name: (identifier) @function)
(strategy name: (identifier) @function)
(_ action: (identifier) @function)
(call_expression name: (identifier) @function)
(field name: (identifier) @variable.parameter)
(argument name: (identifier) @variable.parameter)
(generator name: (identifier) @variable.parameter)
(signal name: (identifier) @property)
(member_expression name: (identifier) @property)
(assignment part: (identifier) @property)
(record (field name: (identifier) @property))
(record_expression (argument name: (identifier) @property))
((identifier) @constant.builtin (#eq? @constant.builtin "none"))

[
  "action" "after" "always" "and" "any" "as" "at" "auto" "before" "between" "bounded" "call" "check"
  "columns" "confirm" "const" "cost" "cover" "covers" "dbc" "design" "do" "earlier" "else" "emit"
  "enum" "event" "every" "exactly" "expect" "factor" "factors" "final" "finally" "fn" "for" "forbid"
  "from" "given" "group" "if" "implies" "in" "include" "initial" "invalid" "invariant" "is" "least"
  "limit" "line" "log" "machine" "matches" "most" "needs" "not" "observe" "of" "on" "or" "priority"
  "refines" "reorder" "require" "requirement" "reset" "rule" "same" "state" "step" "steps"
  "strategy" "strength" "suite" "tag" "test" "then" "time" "tolerance" "try" "type" "until" "use"
  "var" "wait" "when" "where" "within" "encoding" "optional" "restarts" "waive" "raises" "record"
  "walk" "parallel" "signal" "follow" "per"
] @keyword

["->" "..=" "=" "+=" "-=" "==" "!=" "<" "<=" ">" ">=" "|" "^" "&" "<<" ">>" "+" "-" "*" "/" "%" "?"] @operator
["{" "}" "(" ")" "[" "]"] @punctuation.bracket
["," ":" "."] @punctuation.delimiter
