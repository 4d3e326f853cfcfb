[(block) (enum) (record) (fields) (arguments) (list) (set) (map) (record_expression) (call_expression) (transition)] @indent
["}" ")" "]"] @outdent
