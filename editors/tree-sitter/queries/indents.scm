[(block) (enum) (record) (fields) (arguments) (list) (set) (map) (record_expression) (call_expression) (transition)] @indent.begin
["}" ")" "]"] @indent.branch @indent.end
(comment) @indent.auto
