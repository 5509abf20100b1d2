"""Training the readers: small networks that turn a strip of text into characters."""
