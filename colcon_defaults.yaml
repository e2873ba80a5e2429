# colcon stops at the first package that it finds, so the nested one has to be named.
build:
  paths: [., colossumo_msgs]
test:
  paths: [., colossumo_msgs]
