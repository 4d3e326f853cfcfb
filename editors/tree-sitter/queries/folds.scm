[(block) (enum) (record) (fields) (list) (set) (map) (comment)] @fold
