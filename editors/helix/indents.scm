[(block) (enum) (fields) (arguments) (list) (transition)] @indent
["}" ")" "]"] @outdent
