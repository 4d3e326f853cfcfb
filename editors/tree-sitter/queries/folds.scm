[(block) (enum) (fields) (list) (comment)] @fold
