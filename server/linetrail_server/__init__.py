"""The service: a gRPC and HTTP front, and the worker processes that it hands streams to."""
