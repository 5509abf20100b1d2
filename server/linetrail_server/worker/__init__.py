"""A worker process: it decodes and tracks, with a thread for each job."""
