"""The gRPC interface: its stubs, and what both of its ends need."""
