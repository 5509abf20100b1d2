"""Version 1 of the interface. `make stubs` generates the code here from the .proto."""
