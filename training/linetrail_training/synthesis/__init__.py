"""Pictures of drawn text with exact labels."""
