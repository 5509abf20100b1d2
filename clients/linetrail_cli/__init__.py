"""The `linetrail` command. Its modules load OpenCV and gRPC late, so that `--help` is quick."""
