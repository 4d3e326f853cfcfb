[(block) (enum) (fields) (arguments) (list) (transition)] @indent.begin
["}" ")" "]"] @indent.branch @indent.end
(comment) @indent.auto
